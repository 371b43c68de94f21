# All components on the clusters that the step names.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: deploy2runtime-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
  workflow:
    steps:
      - {name: all, type: deploy2runtime, properties: {clusters: [local]}}
