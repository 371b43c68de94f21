# A small reservation with room to grow.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: resource-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: resource
          properties:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: 1, memory: 256Mi}
