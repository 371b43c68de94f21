# One environment of an env-binding policy.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: deploy2env-example
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "nginx:1.27", ports: [{port: 80, expose: true}]}
  policies:
    - name: environments
      type: env-binding
      properties:
        envs:
          - name: staging
            placement: {namespaceSelector: {name: staging}}
  workflow:
    steps:
      - name: to-staging
        type: deploy2env
        properties: {env: staging}
