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
  schematic:
    cue:
      template: |
        import "list"

        let existing = context.output.spec.template.spec.containers
        let edits = [
          for e in [if parameter["containers"] != _|_ {parameter["containers"]}, [parameter]][0] {
            edit: e
            target: [if e.containerName != "" {e.containerName}, if parameter["containers"] == _|_ {context.name}, ""][0]
          },
        ]

        patch: spec: template: spec: {
          // +patchKey=name
          containers: [
            for entry in edits
            for c in existing if c.name == entry.target
            let e = entry.edit {
              name: c.name
              let kept = [if !e.replace if c.env != _|_ for v in c.env {v}]
              let keptNames = [for v in kept {v.name}]

              // +patchStrategy=replace
              env: [
                for v in kept if !list.Contains(e.unset, v.name) {
                  if e.env[v.name] != _|_ {name: v.name, value: e.env[v.name]}
                  if e.env[v.name] == _|_ {v}
                },
                for k, v in e.env if !list.Contains(keptNames, k) if !list.Contains(e.unset, k) {name: k, value: v},
              ]
            },
          ]
        }

        errs: [
          for entry in edits if len([for c in existing if c.name == entry.target {c.name}]) == 0 {
            if entry.target == "" {"\("containers"): each entry needs a containerName"}
            if entry.target != "" {"containerName: the workload has no container \"\(entry.target)\""}
          },
          for entry in edits for e in [entry.edit] for problem in [] {problem},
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
          "containers": [...close({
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
