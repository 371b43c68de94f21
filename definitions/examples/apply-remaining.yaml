# One component first, and then the others.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-remaining-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
    - name: jobs
      type: worker
      properties: {image: "busybox:1.37", cmd: [sleep, infinity]}
  workflow:
    steps:
      - {name: first, type: apply-component, properties: {component: jobs}}
      - {name: others, type: apply-remaining, properties: {exceptions: [jobs]}}
