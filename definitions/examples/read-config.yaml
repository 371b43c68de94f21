# A config's properties, as a variable for later steps.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: read-config-example
spec:
  components: []
  workflow:
    steps:
      - name: read
        type: read-config
        properties: {name: mail}
        outputs:
          - {name: mail, valueFrom: output.config}
