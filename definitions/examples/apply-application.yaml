# All components in one step.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-application-example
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
      - {name: all, type: apply-application}
