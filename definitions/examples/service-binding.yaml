# A password from an existing Secret.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: service-binding-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: service-binding
          properties:
            envMappings:
              DB_PASSWORD: {secret: database, key: password}
