# Pods spread evenly over the zones.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: topologyspreadconstraints-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: topologyspreadconstraints
          properties:
            constraints:
              - maxSkew: 1
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {app.oam.dev/component: web}
