# An Ingress for the component's own Service.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: pure-ingress-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
      traits:
        - type: pure-ingress
          properties:
            domain: shop.example.com
            http: {/: 80}
