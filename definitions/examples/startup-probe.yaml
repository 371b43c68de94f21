# Up to five minutes to start.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: startup-probe-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: startup-probe
          properties:
            httpGet: {path: /, port: 80}
            failureThreshold: 30
