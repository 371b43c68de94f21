# One argument swapped for another.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: command-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: example.com/shop:1.0
        args: [serve, --verbose]
      traits:
        - type: command
          properties:
            addArgs: [--port=8080]
            delArgs: [--verbose]
