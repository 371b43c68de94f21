# A command that runs as an account of the namespace.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: vela-cli-example
spec:
  components: []
  workflow:
    steps:
      - name: list
        type: vela-cli
        properties:
          command: [vela, ls]
          serviceAccountName: viewer
