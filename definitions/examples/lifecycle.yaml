# A pause before stopping, so that traffic can drain.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: lifecycle-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: lifecycle
          properties:
            preStop:
              exec:
                command: [sleep, "5"]
