# Whoever scales the Deployment has the last word; any other drift is repaired.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-once-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - {type: scaler, properties: {replicas: 2}}
  policies:
    - name: keep-replicas
      type: apply-once
      properties:
        enable: true
        rules:
          - selector: {resourceTypes: [Deployment]}
            strategy: {path: [spec.replicas]}
