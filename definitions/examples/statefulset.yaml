# Three pods named cache-0 to cache-2, behind a Service.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: statefulset-example
spec:
  components:
    - name: cache
      type: statefulset
      properties:
        image: memcached:1.6
        ports:
          - {port: 11211, expose: true}
      traits:
        - type: scaler
          properties: {replicas: 3}
