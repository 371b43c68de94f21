# Nothing is delivered until the workflow is resumed.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: suspend-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - name: approval
        type: suspend
        properties: {message: Ask the release manager}
      - {name: roll-out, type: apply-component, properties: {component: web}}
