# A container without capabilities.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: securitycontext-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginxinc/nginx-unprivileged:1.27
      traits:
        - type: securitycontext
          properties:
            runAsUser: 101
            dropCapabilities: [ALL]
