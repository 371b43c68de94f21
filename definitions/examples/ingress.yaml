# One host name, routed to port 80.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: ingress-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - type: ingress
          properties:
            domain: shop.example.com
            http: {/: 80}
