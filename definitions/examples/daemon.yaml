# An agent on every node that follows the node's logs.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: daemon-example
spec:
  components:
    - name: agent
      type: daemon
      properties:
        image: busybox:1.37
        cmd: [tail, -F, /logs/syslog]
        volumeMounts:
          hostPath:
            - {name: logs, mountPath: /logs, path: /var/log}
