# One variable changed, one added and one removed.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: env-example
spec:
  components:
    - name: jobs
      type: worker
      properties:
        image: busybox:1.37
        cmd: [sleep, infinity]
        env:
          - {name: MODE, value: test}
          - {name: DEBUG, value: "1"}
          - {name: REGION, value: eu}
      traits:
        - type: env
          properties:
            env:
              MODE: production
              QUEUE: orders
            unset: [DEBUG]
