# A Deployment without a component.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-deployment-example
spec:
  components: []
  workflow:
    steps:
      - name: cache
        type: apply-deployment
        properties: {image: "redis:7", replicas: 2}
