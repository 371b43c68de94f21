# A value from a ConfigMap, handed to the next step.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: read-object-example
spec:
  components: []
  workflow:
    steps:
      - name: read
        type: read-object
        properties: {apiVersion: v1, kind: ConfigMap, name: settings, namespace: default}
        outputs:
          - {name: region, valueFrom: output.value.data.region}
      - name: show
        type: print-message-in-status
        inputs:
          - {from: region, parameterKey: message}
