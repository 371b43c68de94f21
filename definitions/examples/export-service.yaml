# A name in the cluster for a server outside it.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: export-service-example
spec:
  components: []
  workflow:
    steps:
      - name: publish
        type: export-service
        properties: {name: ledger, ip: 192.0.2.10, port: 80, targetPort: 8080}
