# A label on the Deployment and on its pods.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: labels-example
spec:
  components:
    - name: jobs
      type: worker
      properties:
        image: busybox:1.37
        cmd: [sleep, infinity]
      traits:
        - type: labels
          properties:
            team: payments
