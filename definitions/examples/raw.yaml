# The properties are the manifest.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: raw-example
spec:
  components:
    - name: settings
      type: raw
      properties:
        apiVersion: v1
        kind: ConfigMap
        data: {colour: blue}
