# Another image and three pods, without an edit of the component.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: override-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
  policies:
    - name: larger
      type: override
      properties:
        components:
          - name: web
            properties: {image: "nginx:1.28"}
            traits: [{type: scaler, properties: {replicas: 3}}]
