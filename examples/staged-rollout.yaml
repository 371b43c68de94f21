# The staging clusters first. Once they have been healthy for five seconds, production waits for an approval:
#
#   mizzen workflow resume shop
#
# `make run CLUSTERS=3` delivers it. Elsewhere, label the members: mizzen cluster label NAME stage=staging
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: shop
spec:
  components:
    - name: shop
      type: webservice
      properties:
        image: nginx:1.28
        ports:
          - port: 80
            expose: true
      traits:
        - type: scaler
          properties: {replicas: 3}
  policies:
    - name: staging
      type: topology
      properties:
        clusterLabelSelector: {stage: staging}
    - name: production
      type: topology
      properties:
        clusterLabelSelector: {stage: production}
    - name: staging-first
      type: waves
      properties:
        waves:
          - name: staging
            clusterLabelSelector: {stage: staging}
            soak: 5s
          - name: production
            clusterLabelSelector: {stage: production}
            approval: true
    - name: guard
      type: release
      properties: {rollback: true}
  workflow:
    steps:
      - name: release
        type: deploy
        properties:
          policies: [staging, production, staging-first]
