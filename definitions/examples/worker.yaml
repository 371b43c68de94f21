# A background process that reads its password from a Secret and its settings from a ConfigMap.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: worker-example
spec:
  components:
    - name: jobs
      type: worker
      properties:
        image: busybox:1.37
        cmd: [sleep, infinity]
        memory: 32Mi
        env:
          - name: QUEUE_PASSWORD
            valueFrom:
              secretKeyRef: {name: queue, key: password}
        livenessProbe:
          exec:
            command: [pgrep, sleep]
        volumeMounts:
          configMap:
            - {name: settings, mountPath: /etc/jobs, cmName: job-settings}
