# The component is delivered once the Application database runs.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: depends-on-app-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - name: await-database
        type: depends-on-app
        properties: {name: database, namespace: default}
      - {name: roll-out, type: apply-component, properties: {component: web}}
