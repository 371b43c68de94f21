# All image registries, as a variable for later steps.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: list-config-example
spec:
  components: []
  workflow:
    steps:
      - name: list
        type: list-config
        properties: {template: image-registry}
        outputs:
          - {name: registries, valueFrom: output.configs}
