# A database's login is also copied to the namespace reports.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: share-cloud-resource-example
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
      - {name: database, type: deploy-cloud-resource, properties: {env: production}}
      - name: share
        type: share-cloud-resource
        properties:
          env: production
          placements: [{cluster: local, namespace: reports}]
