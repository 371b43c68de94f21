# Pods that run as a plain user, under the runtime's seccomp profile.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: podsecuritycontext-example
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: nginxinc/nginx-unprivileged:1.27
      traits:
        - type: podsecuritycontext
          properties:
            runAsUser: 101
            fsGroup: 101
            seccompProfile: {type: RuntimeDefault}
