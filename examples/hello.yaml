# A web server with two replicas behind a Service. `make run` delivers it.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: hello
spec:
  components:
    - name: hello
      type: webservice
      properties:
        image: nginx:1.28
        ports:
          - port: 80
            expose: true
      traits:
        - type: scaler
          properties:
            replicas: 2
