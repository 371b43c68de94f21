# The type that takes these properties is env-binding, with a dash.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: envbinding-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27"}
  policies:
    - name: environments
      type: env-binding
      properties:
        envs:
          - name: staging
            placement: {namespaceSelector: {name: staging}}
