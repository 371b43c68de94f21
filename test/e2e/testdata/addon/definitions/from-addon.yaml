apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  name: from-addon
spec:
  schematic:
    cue:
      template: |
        patch: metadata: labels: "from-addon": "true"
        parameter: {}
