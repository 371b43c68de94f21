# An image from a Git branch.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: build-push-image-example
spec:
  components: []
  workflow:
    steps:
      - name: build
        type: build-push-image
        properties:
          context: {git: git.example.com/acme/shop, branch: main}
          image: registry.example.com/shop:1.4
          credentials:
            image: {name: registry-login}
