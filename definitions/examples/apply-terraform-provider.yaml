# A Provider for AWS, whose keys stay out of the Application.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-terraform-provider-example
spec:
  components: []
  workflow:
    steps:
      - name: read
        type: read-config
        properties: {name: aws-login}
        outputs:
          - {name: id, valueFrom: output.config.id}
          - {name: key, valueFrom: output.config.key}
      - name: provider
        type: apply-terraform-provider
        inputs:
          - {from: id, parameterKey: accessKey}
          - {from: key, parameterKey: secretKey}
        properties: {type: aws, region: eu-north-1}
