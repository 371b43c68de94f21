# A new ServiceAccount that may read the ConfigMaps of its namespace.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: service-account-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: service-account
          properties:
            name: web
            create: true
            privileges:
              - verbs: [get, list]
                apiGroups: [""]
                resources: [configmaps]
