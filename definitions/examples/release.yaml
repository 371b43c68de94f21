# A release that is not healthy in ten minutes is taken back, and the volume claim is never deleted unasked.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: release-example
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
    - name: guard
      type: release
      properties: {deadline: 10m, rollback: true, deletionProtection: true}
