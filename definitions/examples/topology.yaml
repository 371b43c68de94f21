# The same component in two namespaces, one after the other.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: topology-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
  policies:
    - {name: staging, type: topology, properties: {clusters: [local], namespace: staging}}
    - {name: production, type: topology, properties: {clusters: [local], namespace: production}}
