# Old migration Jobs are removed.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: clean-jobs-example
spec:
  components: []
  workflow:
    steps:
      - name: tidy
        type: clean-jobs
        properties:
          labelselector: {purpose: migration}
