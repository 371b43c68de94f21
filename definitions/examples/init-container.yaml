# A page that is written before the server starts.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: init-container-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginx:1.27
      traits:
        - type: init-container
          properties:
            name: page
            image: busybox:1.37
            cmd: [sh, -c, date > /out/index.html]
            initMountPath: /out
            appMountPath: /usr/share/nginx/html
