# An immutable ConfigMap is made anew when its data changes.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: resource-update-example
spec:
  components:
    - name: settings
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, immutable: true, data: {language: en}}
  policies:
    - name: recreate
      type: resource-update
      properties:
        rules:
          - selector: {resourceTypes: [ConfigMap]}
            strategy: {recreateFields: [data]}
