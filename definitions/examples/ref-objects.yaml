# A copy of an existing ConfigMap, for a deploy step to deliver elsewhere.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: ref-objects-example
spec:
  components:
    - name: settings
      type: ref-objects
      properties:
        objects:
          - {resource: configmap, name: shared-settings}
