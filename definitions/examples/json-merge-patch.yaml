# Fields that webservice has no parameter for.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: json-merge-patch-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: json-merge-patch
          properties:
            spec:
              minReadySeconds: 10
              template:
                spec:
                  priorityClassName: critical
