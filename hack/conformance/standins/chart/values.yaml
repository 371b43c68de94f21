replicaCount: 1
image:
  tag: "1"
ui:
  message: ""
extraArgs: []
# One spec adopts a release while it sets these limits, and then looks for the old pods. Real ones would still be there,
# and simulated ones only if nothing has changed.
resources:
  limits:
    cpu: 100m
    memory: 256Mi
