# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets the CPU and memory that the workload's first
      container reserves and may use.
  name: resource
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  - jobs.batch
  - cronjobs.batch
  podDisruptive: true
  schematic:
    cue:
      template: |
        patch: {
          if context.output.spec.template != _|_ {
            spec: template: {
              spec: containers: [{
                resources: {
                  for side in ["requests", "limits"]
                  let short = parameter.requests == _|_ && parameter.limits == _|_
                  for amounts in [if short {parameter}, if parameter[side] != _|_ {parameter[side]}] {
                    if amounts.cpu != _|_ {
                      (side): {
                        // +patchStrategy=retainKeys
                        cpu: amounts.cpu
                      }
                    }
                    if amounts.memory != _|_ {
                      (side): {
                        // +patchStrategy=retainKeys
                        memory: amounts.memory
                      }
                    }
                  }
                }
              }, ...]
            }
          }
          if context.output.spec.jobTemplate != _|_ {
            spec: jobTemplate: spec: template: {
              spec: containers: [{
                resources: {
                  for side in ["requests", "limits"]
                  let short = parameter.requests == _|_ && parameter.limits == _|_
                  for amounts in [if short {parameter}, if parameter[side] != _|_ {parameter[side]}] {
                    if amounts.cpu != _|_ {
                      (side): {
                        // +patchStrategy=retainKeys
                        cpu: amounts.cpu
                      }
                    }
                    if amounts.memory != _|_ {
                      (side): {
                        // +patchStrategy=retainKeys
                        memory: amounts.memory
                      }
                    }
                  }
                }
              }, ...]
            }
          }
        }

        parameter: {
          // +usage=CPU to reserve and to limit to, such as 0.5 or "500m". Ignored beside requests or limits
          cpu?: *1 | number | string
          // +usage=Memory to reserve and to limit to, such as "256Mi". Ignored beside requests or limits
          memory?: *"2048Mi" | =~"^([1-9][0-9]{0,63})(E|P|T|G|M|K|Ei|Pi|Ti|Gi|Mi|Ki)$"
          // +usage=What to reserve
          requests?: {
            // +usage=CPU, such as 0.5 or "500m"
            cpu: *1 | number | string
            // +usage=Memory, such as "256Mi"
            memory: *"2048Mi" | =~"^([1-9][0-9]{0,63})(E|P|T|G|M|K|Ei|Pi|Ti|Gi|Mi|Ki)$"
          }
          // +usage=The most to use
          limits?: {
            // +usage=CPU, such as 0.5 or "500m"
            cpu: *1 | number | string
            // +usage=Memory, such as "256Mi"
            memory: *"2048Mi" | =~"^([1-9][0-9]{0,63})(E|P|T|G|M|K|Ei|Pi|Ti|Gi|Mi|Ki)$"
          }
        }
