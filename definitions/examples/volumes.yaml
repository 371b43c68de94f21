# A volume for another trait to mount.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: volumes-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - type: volumes
          properties:
            volumes:
              - {name: scratch, type: emptyDir, medium: Memory}
