# A web server with a Service, probes, configuration and scratch space.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: webservice-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
        cpu: 100m
        memory: 64Mi
        limit:
          cpu: "1"
        labels:
          tier: front
        ports:
          - {port: 80, expose: true}
          - {port: 443, containerPort: 8443, name: https, expose: true}
          - {port: 8125, protocol: UDP}
        env:
          - {name: MODE, value: production}
        readinessProbe:
          httpGet: {path: /, port: 80}
        volumeMounts:
          emptyDir:
            - {name: scratch, mountPath: /var/cache/nginx, subPath: cache}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
