# A new claim for uploads, and a new ConfigMap as a variable.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: storage-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: storage
          properties:
            pvc:
              - name: uploads
                mountPath: /uploads
                resources:
                  requests: {storage: 10Gi}
            configMap:
              - name: settings
                data: {mode: live}
                mountToEnv: {envName: MODE, configMapKey: mode}
