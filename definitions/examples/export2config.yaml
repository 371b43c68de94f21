# A ConfigMap for others to read.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: export2config-example
spec:
  components: []
  workflow:
    steps:
      - name: publish
        type: export2config
        properties:
          configName: settings
          data: {region: north}
