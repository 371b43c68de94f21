# A mount made read-only.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: json-patch-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
        volumeMounts:
          hostPath:
            - {name: pages, mountPath: /usr/share/nginx/html, path: /srv/pages}
      traits:
        - type: json-patch
          properties:
            operations:
              - op: add
                path: /spec/template/spec/containers/0/volumeMounts/0/readOnly
                value: true
