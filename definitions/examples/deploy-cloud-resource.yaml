# A database, whose login is copied to the namespace production.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: deploy-cloud-resource-example
spec:
  components:
    - name: db
      type: alibaba-rds # a Terraform component that you have defined
      properties: {writeConnectionSecretToRef: {name: db-login}}
  policies:
    - name: environments
      type: env-binding
      properties:
        envs:
          - name: production
            placement: {namespaceSelector: {name: production}}
  workflow:
    steps:
      - name: database
        type: deploy-cloud-resource
        properties: {env: production}
