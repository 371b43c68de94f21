# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Adds lines to the hosts file of the workload's
      pods.
  name: hostalias
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  - jobs.batch
  schematic:
    cue:
      template: |
        patch: spec: template: spec: {
          // +patchKey=ip
          hostAliases: parameter.hostAliases
        }

        parameter: {
          // +usage=The lines to add
          hostAliases: [...{
            // +usage=The address
            ip: string
            // +usage=The names that resolve to it
            hostnames: [...string]
          }]
        }
