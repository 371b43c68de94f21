# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets and removes environment variables in the
      workload's containers.
  name: env
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  - jobs.batch
  podDisruptive: true
  schematic:
    cue:
      template: |
        import "list"

        let existing = context.output.spec.template.spec.containers
        let names = [for c in existing {c.name}]
        let edits = [
          for e in [if parameter.containers != _|_ {parameter.containers}, [parameter]][0] {
            edit: e
            target: [if e.containerName != "" {e.containerName}, if parameter.containers == _|_ {context.name}, ""][0]
          },
        ]

        patch: spec: template: spec: {
          // +patchKey=name
          containers: [
            for e in edits
            for c in existing if c.name == e.target
            let kept = [if !e.edit.replace if c.env != _|_ for v in c.env {v}]
            let keptNames = [for v in kept {v.name}] {
              name: c.name
              // +patchStrategy=replace
              env: [
                for v in kept if !list.Contains(e.edit.unset, v.name) {
                  if e.edit.env[v.name] != _|_ {name: v.name, value: e.edit.env[v.name]}
                  if e.edit.env[v.name] == _|_ {v}
                },
                for k, v in e.edit.env if !list.Contains(keptNames, k) if !list.Contains(e.edit.unset, k) {name: k, value: v},
              ]
            },
          ]
        }

        errs: [
          for e in edits if !list.Contains(names, e.target) {
            if e.target == "" {"containers: each entry needs a containerName"}
            if e.target != "" {"containerName: the workload has no container \"\(e.target)\""}
          },
        ]

        parameter: *close({
          // +usage=The container to edit; by default the one named after the component
          containerName: *"" | string
          // +usage=Whether to drop the variables that the container already has
          replace: *false | bool
          // +usage=The variables to set, by name
          env: [string]: string
          // +usage=Names of variables to remove
          unset: *[] | [...string]
        }) | close({
          // +usage=Edits for several containers, each of which must be named
          containers: [...close({
            // +usage=The container to edit; by default the one named after the component
            containerName: *"" | string
            // +usage=Whether to drop the variables that the container already has
            replace: *false | bool
            // +usage=The variables to set, by name
            env: [string]: string
            // +usage=Names of variables to remove
            unset: *[] | [...string]
          })]
        })
