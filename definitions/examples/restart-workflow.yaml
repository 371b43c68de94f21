# The workflow runs daily.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: restart-workflow-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - {name: roll-out, type: apply-component, properties: {component: web}}
      - name: again
        type: restart-workflow
        properties: {every: 1d}
