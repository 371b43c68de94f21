# One host name, routed to port 80 by a named ingress controller.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: ingress-1-20-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - type: ingress-1-20
          properties:
            domain: shop.example.com
            http: {/: 80}
            class: traefik
