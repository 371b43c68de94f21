# A database's address and login, as a component's environment.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: generate-jdbc-connection-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - name: connection
        type: generate-jdbc-connection
        properties: {name: db-login, namespace: default}
        outputs:
          - {name: jdbc, valueFrom: env}
      - name: roll-out
        type: apply-component
        inputs:
          - {from: jdbc, parameterKey: env}
        properties: {component: web}
