# The web server starts once a Secret that someone else makes is there.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: read-only-example
spec:
  components:
    - name: certificate
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: Secret, metadata: {name: web-tls}}
    - name: web
      type: webservice
      dependsOn: [certificate]
      properties: {image: "nginx:1.27"}
  policies:
    - name: not-ours
      type: read-only
      properties:
        rules:
          - selector: {componentNames: [certificate]}
