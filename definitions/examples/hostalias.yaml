# A name that DNS does not know.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: hostalias-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: hostalias
          properties:
            hostAliases:
              - ip: 192.0.2.10
                hostnames: [ledger.internal]
