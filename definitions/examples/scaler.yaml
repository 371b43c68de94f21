# Three pods.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: scaler-example
spec:
  components:
    - name: jobs
      type: worker
      properties:
        image: busybox:1.37
        cmd: [sleep, infinity]
      traits:
        - type: scaler
          properties:
            replicas: 3
