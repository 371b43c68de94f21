# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Resource Management
    definition.oam.dev/description: Deletes the Jobs and pods of a namespace that
      have some labels.
  name: clean-jobs
spec:
  schematic:
    cue:
      template: |
        import "strings"

        import "vela/builtin"

        import "vela/kube"

        let matching = {
          namespace: parameter.namespace
          matchingLabels: [if parameter.labelselector != _|_ {parameter.labelselector}, {"workflow.oam.dev/name": context.name}][0]
        }

        // Interpolation settles the parameter's default, which would otherwise tie with the function's.
        let inNamespace = {name: context.name, namespace: "\(parameter.namespace)"}

        cleanJobs: kube.#Delete & {$params: {value: {apiVersion: "batch/v1", kind: "Job", metadata: inNamespace}, filter: matching}}
        cleanPods: kube.#Delete & {$params: {value: {apiVersion: "v1", kind: "Pod", metadata: inNamespace}, filter: matching}}

        let problems = [for call in [cleanJobs, cleanPods] if call.$returns.err != _|_ {call.$returns.err}]
        report: {
          if len(problems) > 0 {builtin.#Message & {$params: message: strings.Join(problems, "; ")}}
        }

        parameter: {
          // +usage=The labels; by default workflow.oam.dev/name with the Application's name
          labelselector?: {...}
          // +usage=The namespace; by default the Application's
          namespace: *context.namespace | string
        }
