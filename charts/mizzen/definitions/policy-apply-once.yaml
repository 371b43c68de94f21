# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: 'Leaves changes that others make to delivered
      objects in place: all of them, or those to chosen fields.'
  name: apply-once
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=Turns the policy on. Without rules, nothing is repaired between runs
          enable: *false | bool
          // +usage=Limits the policy to fields of some objects; the first rule that matches counts
          rules?: [...{
            // +usage=The objects that the rule is for. Every field given must match, by any of its values
            selector?: {
              // +usage=Names of the components, or object policies, that rendered the object
              componentNames?: [...string]
              // +usage=Types of components; this matches their main workloads only
              componentTypes?: [...string]
              // +usage=WORKLOAD for a component's main object, TRAIT for any other
              oamTypes?: [...string]
              // +usage=Types of the traits that rendered the object
              traitTypes?: [...string]
              // +usage=Kinds, such as Deployment
              resourceTypes?: [...string]
              // +usage=Names of objects
              resourceNames?: [...string]
            }
            // +usage=What keeps its live value, and when
            strategy: {
              // +usage=onUpdate for new runs, onStateKeep for repair, or always, which is the default
              affect?: string
              // +usage=Field paths such as spec.replicas or spec.template.spec.containers[0].image, or * for the whole object
              path: [...string]
            }
          }]
        }
