# One component, in a step of its own.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-component-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - name: roll-out
        type: apply-component
        properties: {component: web}
