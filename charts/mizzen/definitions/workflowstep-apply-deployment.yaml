# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Resource Management
    definition.oam.dev/description: Applies a Deployment named after the step, and
      waits until its replicas are ready.
  name: apply-deployment
spec:
  schematic:
    cue:
      template: |
        import "vela/builtin"

        import "vela/kube"

        output: kube.#Apply & {
          $params: cluster: parameter.cluster
          $params: value: {
            apiVersion: "apps/v1"
            kind:       "Deployment"
            metadata: {name: context.stepName, namespace: context.namespace}
            spec: replicas: parameter.replicas
            spec: selector: matchLabels: {"workflow.oam.dev/step-name": "\(context.name)-\(context.stepName)"}
            spec: template: metadata: labels: {"workflow.oam.dev/step-name": "\(context.name)-\(context.stepName)"}
            spec: template: spec: containers: [{
              name:  context.stepName
              image: parameter.image
              if parameter.cmd != _|_ {command: parameter.cmd}
            }]
          }
        }

        let live = output.$returns.value
        let count = {
          for field in ["readyReplicas", "updatedReplicas", "observedGeneration"] {
            (field): [if live.status[field] != _|_ {live.status[field]}, 0][0]
          }
        }
        wait: builtin.#ConditionalWait & {
          $params: {
            continue: count.observedGeneration >= live.metadata.generation &&
                      count.updatedReplicas == parameter.replicas && count.readyReplicas == parameter.replicas
            message: "Ready:\(count.readyReplicas)/\(parameter.replicas)"
          }
        }

        parameter: {
          // +usage=The container's image
          image: string
          // +usage=The command to run in place of the image's
          cmd?: [...string]
          // +usage=How many pods to run
          replicas: *1 | int
          // +usage=The cluster; by default the control plane
          cluster: *"" | string
        }
