# Tells Argo CD how an Application is doing. It is a patch for the ConfigMap argocd-cm: see docs/monitoring.md.
data:
  resource.customizations.health.core.oam.dev_Application: |
    local status = obj.status or {}
    local ready = {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then
        ready = condition
      end
    end

    local function hasFailedStep()
      for _, step in ipairs((status.workflow or {}).steps or {}) do
        if step.phase == "failed" then
          return true
        end
      end
      return false
    end

    -- A deletion makes a new generation too.
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Mizzen to see this generation"}
    end

    -- A new publishVersion makes none. A spec that cannot be followed gets no run, and is judged below.
    local version = (obj.metadata.annotations or {})["app.oam.dev/publishVersion"] or ""
    if version ~= "" and version ~= (status.workflow or {}).appRevision and ready.reason ~= "ReconcileError" then
      return {status = "Progressing", message = "Waiting for Mizzen to start the run of publishVersion " .. version}
    end

    local health = "Progressing"
    if status.status == "running" and ready.status == "True" then
      health = "Healthy"
    elseif status.status == "workflowSuspending" then
      -- With the gate EnableSuspendOnFailure, a run that fails is suspended too.
      health = hasFailedStep() and "Degraded" or "Suspended"
    elseif status.status == "unhealthy" or ready.reason == "WorkflowFailed" or ready.reason == "ReconcileError" then
      health = "Degraded"
    end
    return {status = health, message = ready.message}
