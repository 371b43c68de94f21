# A report at three every night, skipped while the last one still runs.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: cron-task-example
spec:
  components:
    - name: report
      type: cron-task
      properties:
        image: busybox:1.37
        cmd: [date]
        schedule: 0 3 * * *
        concurrencyPolicy: Forbid
