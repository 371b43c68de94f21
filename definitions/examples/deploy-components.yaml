# Each component goes to a namespace of its own.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: deploy-components-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
    - name: jobs
      type: worker
      properties: {image: "busybox:1.37", cmd: [sleep, infinity]}
  policies:
    - {name: front, type: topology, properties: {namespace: front}}
    - {name: back, type: topology, properties: {namespace: back}}
  workflow:
    steps:
      - name: deploy
        type: deploy-components
        properties:
          components:
            - {name: web, policies: [front]}
            - {name: jobs, policies: [back]}
