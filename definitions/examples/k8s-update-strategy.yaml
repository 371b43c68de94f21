# A rollout that stops an old pod only once a new one is ready.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: k8s-update-strategy-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: k8s-update-strategy
          properties:
            strategy:
              rollingStrategy: {maxSurge: 50%, maxUnavailable: 0%}
