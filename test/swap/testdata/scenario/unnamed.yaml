metadata: {name: unnamed, annotations: {phase: running}}
spec:
  components:
  - {name: unnamed, type: unnamed-secret, properties: {text: one, password: first}}
