# The address of a component's Service, in status.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: collect-service-endpoints-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - {name: roll-out, type: apply-component, properties: {component: web}}
      - name: find
        type: collect-service-endpoints
        properties: {port: 80}
        outputs:
          - {name: address, valueFrom: value.url}
      - name: show
        type: print-message-in-status
        inputs:
          - {from: address, parameterKey: message}
