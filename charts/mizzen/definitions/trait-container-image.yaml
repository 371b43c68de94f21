# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Changes the image of the workload's containers.
  name: container-image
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
        let existing = context.output.spec.template.spec.containers
        let edits = [
          for e in [if parameter["containers"] != _|_ {parameter["containers"]}, [parameter & close({
            // +usage=The container to edit; by default the one named after the component
            containerName: *"" | string
            // +usage=The new image, with its tag or digest
            image: string
            // +usage=When to pull it; by default as before
            imagePullPolicy: *"" | "IfNotPresent" | "Always" | "Never"
          })]][0] {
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
              // +patchStrategy=retainKeys
              image: e.image
              if e.imagePullPolicy != "" {
                // +patchStrategy=retainKeys
                imagePullPolicy: e.imagePullPolicy
              }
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

        parameter: close({
          // +usage=The container to edit; by default the one named after the component
          containerName: *"" | string
          // +usage=The new image, with its tag or digest
          image: string
          // +usage=When to pull it; by default as before
          imagePullPolicy: *"" | "IfNotPresent" | "Always" | "Never"
        }) | close({
          // +usage=Edits for several containers, each of which must be named
          "containers": [...close({
            // +usage=The container to edit; by default the one named after the component
            containerName: *"" | string
            // +usage=The new image, with its tag or digest
            image: string
            // +usage=When to pull it; by default as before
            imagePullPolicy: *"" | "IfNotPresent" | "Always" | "Never"
          })]
        })
