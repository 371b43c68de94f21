# A value goes from one Secret to another, and rests nowhere else.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: export2secret-example
spec:
  components: []
  workflow:
    steps:
      - name: read
        type: read-object
        properties: {apiVersion: v1, kind: Secret, name: db-login, namespace: default}
        outputs:
          - {name: password, valueFrom: output.value.data.password}
      - name: copy
        type: export2secret
        inputs:
          - {from: password, parameterKey: data.encoded}
        properties: {secretName: db-password}
