# Tells Argo CD how an Application is doing. It is a patch for the ConfigMap argocd-cm: see docs/monitoring.md.
data:
  resource.customizations.health.core.oam.dev_Application: |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, held = conditions.Ready or {}, conditions.SpecHeld or {}

    local function hasFailedStep()
      for _, step in ipairs((status.workflow or {}).steps or {}) do
        if step.phase == "failed" then
          return true
        end
      end
      return false
    end

    -- Returns a message that names the first unhealthy component, or nil if all are healthy.
    local function unhealthyComponent()
      for _, service in ipairs(status.services or {}) do
        if not service.healthy then
          local place = (service.cluster or "") ~= "" and " in cluster " .. service.cluster or ""
          local cause = (service.message or "") ~= "" and ": " .. service.message or ""
          return 'component "' .. service.name .. '"' .. place .. " is not healthy" .. cause
        end
      end
      return nil
    end

    -- A deletion makes a new generation too.
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Mizzen to see this generation"}
    end

    -- A new publishVersion makes no new generation. An invalid spec never gets its run, and is reported as Degraded below.
    local version = (obj.metadata.annotations or {})["app.oam.dev/publishVersion"] or ""
    if version ~= "" and version ~= (status.workflow or {}).appRevision and ready.reason ~= "ReconcileError" then
      return {status = "Progressing", message = "Waiting for Mizzen to start the run of publishVersion " .. version}
    end

    if status.status == "running" and ready.status == "True" then
      -- What was published is healthy, but an edit waits for a new publishVersion.
      if held.status == "True" then
        return {status = "Suspended", message = held.message}
      end
      return {status = "Healthy", message = ready.message}
    end

    if status.status == "workflowSuspending" then
      -- With the feature gate EnableSuspendOnFailure, a run that fails is suspended too.
      if hasFailedStep() then
        return {status = "Degraded", message = ready.message}
      end
      -- An approval can take days, and must not hide an outage of what is serving.
      local outage = unhealthyComponent()
      return {status = outage and "Degraded" or "Suspended", message = outage or ready.message}
    end

    local degraded = status.status == "unhealthy" or ready.reason == "WorkflowFailed" or ready.reason == "ReconcileError"
    return {status = degraded and "Degraded" or "Progressing", message = ready.message}
