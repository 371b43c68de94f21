# Between 2 and 5 pods, aiming at 70% of the CPU that they reserve.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: cpuscaler-example
spec:
  components:
    - name: jobs
      type: worker
      properties:
        image: busybox:1.37
        cmd: [sleep, infinity]
        cpu: 100m
      traits:
        - type: cpuscaler
          properties:
            min: 2
            max: 5
            cpuUtil: 70
