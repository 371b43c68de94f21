# A Go service set up for development in the cluster.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: nocalhost-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: example.com/shop:1.0
      traits:
        - type: nocalhost
          properties:
            port: 8080
            image: go
            gitUrl: https://example.com/shop.git
            debug: {remoteDebugPort: 9009}
