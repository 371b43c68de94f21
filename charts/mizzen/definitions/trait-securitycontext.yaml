# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets the user, privileges and capabilities of
      the workload's containers.
  name: securitycontext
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
              securityContext: {
                runAsNonRoot:             e.runAsNonRoot
                privileged:               e.privileged
                allowPrivilegeEscalation: e.allowPrivilegeEscalation
                readOnlyRootFilesystem:   e.readOnlyRootFilesystem
                if e.runAsUser != _|_ {runAsUser: e.runAsUser}
                if e.runAsGroup != _|_ {runAsGroup: e.runAsGroup}
                capabilities: {
                  if e.addCapabilities != _|_ {add: e.addCapabilities}
                  if e.dropCapabilities != _|_ {drop: e.dropCapabilities}
                }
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

        parameter: *close({
          // +usage=The container to edit; by default the one named after the component
          containerName: *"" | string
          // +usage=Whether to refuse to start a container as root
          runAsNonRoot: *true | bool
          // +usage=The user ID to run as, in place of the image's
          runAsUser?: int
          // +usage=The group ID to run as, in place of the image's
          runAsGroup?: int

          // +usage=Whether the container gets all of root's powers on the node
          privileged: *false | bool
          // +usage=Whether a process may gain privileges, as through setuid
          allowPrivilegeEscalation: *false | bool
          // +usage=Whether the image's file system is read-only
          readOnlyRootFilesystem: *false | bool
          // +usage=Linux capabilities to grant, such as NET_BIND_SERVICE
          addCapabilities?: [...string]
          // +usage=Linux capabilities to take away, or ALL
          dropCapabilities?: [...string]
        }) | close({
          // +usage=Edits for several containers, each of which must be named
          "containers": [...close({
            // +usage=The container to edit; by default the one named after the component
            containerName: *"" | string
            // +usage=Whether to refuse to start a container as root
            runAsNonRoot: *true | bool
            // +usage=The user ID to run as, in place of the image's
            runAsUser?: int
            // +usage=The group ID to run as, in place of the image's
            runAsGroup?: int

            // +usage=Whether the container gets all of root's powers on the node
            privileged: *false | bool
            // +usage=Whether a process may gain privileges, as through setuid
            allowPrivilegeEscalation: *false | bool
            // +usage=Whether the image's file system is read-only
            readOnlyRootFilesystem: *false | bool
            // +usage=Linux capabilities to grant, such as NET_BIND_SERVICE
            addCapabilities?: [...string]
            // +usage=Linux capabilities to take away, or ALL
            dropCapabilities?: [...string]
          })]
        })
