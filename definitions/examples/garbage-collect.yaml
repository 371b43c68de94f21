# The volume claim outlives the Application.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: garbage-collect-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - type: storage
          properties:
            pvc: [{name: uploads, mountPath: /uploads}]
  policies:
    - name: keep-data
      type: garbage-collect
      properties:
        rules:
          - selector: {resourceTypes: [PersistentVolumeClaim]}
            strategy: never
