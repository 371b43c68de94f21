# Staging at once, and production with three replicas after someone resumes the workflow.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: deploy-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
  policies:
    - {name: staging, type: topology, properties: {namespace: staging}}
    - {name: production, type: topology, properties: {namespace: production}}
    - name: three-replicas
      type: override
      properties:
        components:
          - traits: [{type: scaler, properties: {replicas: 3}}]
  workflow:
    steps:
      - name: to-staging
        type: deploy
        properties: {policies: [staging]}
      - name: to-production
        type: deploy
        properties: {auto: false, policies: [production, three-replicas]}
