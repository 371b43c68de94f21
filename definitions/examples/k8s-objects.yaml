# Plain manifests, delivered and cleaned up with the Application.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: k8s-objects-example
spec:
  components:
    - name: settings
      type: k8s-objects
      properties:
        objects:
          - apiVersion: v1
            kind: ConfigMap
            data:
              currency: EUR
          - apiVersion: v1
            kind: ServiceAccount
            metadata:
              name: shop
