# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Gives the main container environment variables
      from Secrets.
  labels:
    custom.definition.oam.dev/ui-hidden: "true"
  name: service-binding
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
          // +patchKey=name
          containers: [{
            name: [
              if context.output.spec.template.spec.containers != _|_ for c in context.output.spec.template.spec.containers if c.name == context.name {c.name},
              if context.output.spec.template.spec.containers[0].name != _|_ {context.output.spec.template.spec.containers[0].name},
              context.name,
            ][0]
            // +patchStrategy=retainKeys
            env: [for variable, source in parameter.envMappings {
              name: variable
              valueFrom: secretKeyRef: {
                name: source.secret
                key: [if source.key != _|_ {source.key}, variable][0]
              }
            }]
          }]
        }

        parameter: {
          // +usage=Where each variable comes from, by its name
          envMappings: [string]: {
            // +usage=The Secret's name
            secret: string
            // +usage=The entry's key; by default the variable's name
            key?: string
          }
        }
