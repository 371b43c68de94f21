# The container's port 80, bound to port 8080 of its node.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: container-ports-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
        ports:
          - port: 80
      traits:
        - type: container-ports
          properties:
            ports:
              - {containerPort: 80, hostPort: 8080}
