# A bucket from a Terraform module.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: apply-terraform-config-example
spec:
  components: []
  workflow:
    steps:
      - name: bucket
        type: apply-terraform-config
        properties:
          source: {remote: "https://git.example.com/modules.git", path: bucket}
          variable: {name: shop-images}
          providerRef: {name: aws-provider}
