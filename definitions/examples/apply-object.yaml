# A ServiceAccount without a component.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-object-example
spec:
  components: []
  workflow:
    steps:
      - name: account
        type: apply-object
        properties:
          value:
            apiVersion: v1
            kind: ServiceAccount
            metadata: {name: robot, namespace: default}
