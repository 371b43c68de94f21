# A Deployment named web that kubectl made becomes the Application's.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: take-over-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
  policies:
    - name: adopt
      type: take-over
      properties:
        rules:
          - selector: {componentNames: [web]}
