# A ConfigMap in the control plane.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: export-data-example
spec:
  components: []
  workflow:
    steps:
      - name: publish
        type: export-data
        properties:
          name: addresses
          data: {shop: "https://shop.example.com"}
