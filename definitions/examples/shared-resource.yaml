# Any Application with the same rule may use the namespace too.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: shared-resource-example
spec:
  components:
    - name: namespace
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: Namespace, metadata: {name: team-tools}}
  policies:
    - name: common-namespace
      type: shared-resource
      properties:
        rules:
          - selector: {resourceTypes: [Namespace]}
