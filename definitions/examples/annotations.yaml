# An annotation on the Deployment and its pods.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: annotations-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: annotations
          properties:
            prometheus.io/scrape: "true"
