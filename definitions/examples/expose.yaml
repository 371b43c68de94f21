# A port that every node offers.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: expose-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
        ports:
          - port: 80
      traits:
        - type: expose
          properties:
            type: NodePort
            ports:
              - {port: 80, nodePort: 30080}
