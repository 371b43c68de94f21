# A chart from a repository, with a password that stays in a Secret.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: helmchart-example
spec:
  components:
    - name: shop
      type: helmchart
      properties:
        chart:
          source: shop
          repoURL: https://charts.example.com
          version: 1.4.2
        values:
          replicaCount: 2
        valuesFrom:
          - kind: Secret
            name: shop-values
        healthStatus:
          - resource: {kind: Deployment}
            condition: {type: Available}
