# One cluster first, then half of them, and the rest after an approval. A wave that fails takes the release back.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: waves-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
  policies:
    - name: everywhere
      type: topology
      properties:
        clusterLabelSelector: {}
    - name: gradually
      type: waves
      properties:
        waves:
          - {upTo: 1, soak: 10m}
          - {upTo: 50%, soak: 30m}
          - {upTo: 100%, approval: true}
    - name: guard
      type: release
      properties: {rollback: true}
