# A second container that follows a log file on a shared volume.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: sidecar-example
spec:
  components:
    - name: jobs
      type: worker
      properties:
        image: busybox:1.37
        cmd: [sleep, infinity]
        volumeMounts:
          emptyDir:
            - {name: logs, mountPath: /var/log}
      traits:
        - type: sidecar
          properties:
            name: logs
            image: busybox:1.37
            cmd: [tail]
            args: [-F, /logs/jobs.log]
            volumes:
              - {name: logs, path: /logs}
