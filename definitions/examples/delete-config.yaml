# A config that is no longer needed.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: delete-config-example
spec:
  components: []
  workflow:
    steps:
      - name: forget
        type: delete-config
        properties: {name: mail}
