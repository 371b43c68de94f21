# Tells Flux how an Application is doing. Merge it into each Kustomization that waits for one: see docs/monitoring.md.
spec:
  healthCheckExprs:
    - apiVersion: core.oam.dev/v1beta1
      kind: Application
      # Flux compares status.observedGeneration with metadata.generation itself, before these.
      # A new publishVersion makes no new generation, so status may still be that of the run before.
      inProgress: >-
        !(metadata.?annotations[?'app.oam.dev/publishVersion'].orValue('') in ['', status.?workflow.?appRevision.orValue('')])
      # Flux stops waiting at a failure, so `failed` lists only the phases that an Application never leaves by itself.
      failed: status.?status.orValue('') in ['workflowFailed', 'workflowTerminated']
      # With SpecHeld, Ready describes the published spec, and not the one that Flux has applied.
      current: >-
        status.?status.orValue('') == 'running' &&
        status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') &&
        !status.?conditions.orValue([]).exists(c, c.type == 'SpecHeld' && c.status == 'True')
