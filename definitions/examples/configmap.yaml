# A ConfigMap that is created and mounted.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: configmap-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
      traits:
        - type: configmap
          properties:
            volumes:
              - name: pages
                mountPath: /usr/share/nginx/html
                data: {index.html: Hello}
