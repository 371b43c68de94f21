# One consumer for each region. The type regional-worker is your own, and names its objects by context.replicaKey.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: replication-example
spec:
  components:
    - name: consumer
      type: regional-worker
      properties: {image: "busybox:1.37"}
  policies:
    - {name: here, type: topology, properties: {clusters: [local]}}
    - {name: regions, type: replication, properties: {keys: [east, west], selector: [consumer]}}
  workflow:
    steps:
      - {name: deploy, type: deploy, properties: {policies: [here, regions]}}
