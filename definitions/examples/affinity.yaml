# Pods that run on ARM nodes, tolerate their taint, and prefer not to share a node.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: affinity-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: affinity
          properties:
            nodeAffinity:
              required:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: kubernetes.io/arch, values: [arm64]}
            podAntiAffinity:
              preferred:
                - weight: 100
                  podAffinityTerm:
                    topologyKey: kubernetes.io/hostname
                    labelSelector:
                      matchLabels: {app.oam.dev/component: web}
            tolerations:
              - {key: arch, value: arm64, effect: NoSchedule}
