# From 2 to 8 pods, by CPU and memory use.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: hpa-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
        cpu: 250m
        memory: 128Mi
      traits:
        - type: hpa
          properties:
            min: 2
            max: 8
            cpu: {value: 70}
            mem: {value: 80}
