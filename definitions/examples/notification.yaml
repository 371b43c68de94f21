# Slack hears of a failure.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: notification-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  workflow:
    steps:
      - {name: roll-out, type: apply-component, properties: {component: web}}
      - name: alarm
        type: notification
        if: status["roll-out"].failed
        properties:
          slack:
            url:
              secretRef: {name: hooks, key: slack}
            message: {text: The shop did not roll out}
