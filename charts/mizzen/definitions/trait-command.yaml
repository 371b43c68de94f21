# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Changes the command and the arguments of the workload's
      containers.
  name: command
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
              let old = [if c.args != _|_ for arg in c.args {arg}]
              let added = [if e.addArgs != null for arg in e.addArgs if !list.Contains(old, arg) {arg}]
              let removed = [if e.delArgs != null for arg in e.delArgs {arg}]
              if e.command != null {
                // +patchStrategy=replace
                command: e.command
              }

              // +patchStrategy=replace
              args: [
                if e.args != null for arg in e.args {arg},
                if e.args == null for arg in list.Concat([old, added]) if !list.Contains(removed, arg) {arg},
              ]
            },
          ]
        }

        errs: [
          for entry in edits if len([for c in existing if c.name == entry.target {c.name}]) == 0 {
            if entry.target == "" {"\("containers"): each entry needs a containerName"}
            if entry.target != "" {"containerName: the workload has no container \"\(entry.target)\""}
          },
          for entry in edits for e in [entry.edit] for problem in [
            if e.args != null if e.addArgs != null || e.delArgs != null {"args: cannot be combined with addArgs or delArgs"},
          ] {problem},
        ]

        parameter: *close({
          // +usage=The container to edit; by default the one named after the component
          containerName: *"" | string
          // +usage=The command to run, in place of the present one
          command: *null | [...string]
          // +usage=Arguments in place of the present ones. Not with addArgs or delArgs
          args: *null | [...string]
          // +usage=Arguments to append, unless the container has them
          addArgs: *null | [...string]
          // +usage=Arguments to remove
          delArgs: *null | [...string]
        }) | close({
          // +usage=Edits for several containers, each of which must be named
          "containers": [...close({
            // +usage=The container to edit; by default the one named after the component
            containerName: *"" | string
            // +usage=The command to run, in place of the present one
            command: *null | [...string]
            // +usage=Arguments in place of the present ones. Not with addArgs or delArgs
            args: *null | [...string]
            // +usage=Arguments to append, unless the container has them
            addArgs: *null | [...string]
            // +usage=Arguments to remove
            delArgs: *null | [...string]
          })]
        })
