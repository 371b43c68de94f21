# HTTPS for shop.example.com, routed to port 80.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: gateway-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
        ports:
          - port: 80
      traits:
        - type: gateway
          properties:
            domain: shop.example.com
            secretName: shop-tls
            classInSpec: true
            pathType: Prefix
            http:
              /: 80
