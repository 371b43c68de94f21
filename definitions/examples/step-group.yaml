# Two steps at once.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: step-group-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - name: both
        type: step-group
        subSteps:
          - {name: roll-out, type: apply-component, properties: {component: web}}
          - {name: tell, type: print-message-in-status, properties: {message: Rolling out}}
