# A config without a template.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: create-config-example
spec:
  components: []
  workflow:
    steps:
      - name: store
        type: create-config
        properties:
          name: mail
          config: {host: smtp.example.com}
