# Another image for the component's container.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: container-image-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: container-image
          properties:
            image: nginx:1.28
            imagePullPolicy: Always
