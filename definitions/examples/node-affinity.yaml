# Pods for Linux nodes, which may be reserved for the shop.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: node-affinity-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - type: node-affinity
          properties:
            affinity: {kubernetes.io/os: [linux]}
            tolerations: {reserved: shop}
