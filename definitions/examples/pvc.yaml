# A claim that is created and mounted.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: pvc-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - type: pvc
          properties:
            claimName: pages
            accessModes: [ReadWriteOnce]
            resources: {requests: {storage: 1Gi}}
            volumesToMount:
              - {name: pages, mountPath: /usr/share/nginx/html}
