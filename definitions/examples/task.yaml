# A migration that runs once.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: task-example
spec:
  components:
    - name: migrate
      type: task
      properties:
        image: busybox:1.37
        cmd: [echo, migrated]
        restart: OnFailure
