# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Uses objects that exist already, without ever
      writing or deleting them.
  name: read-only
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=Which objects are only read
          rules?: [...{
            // +usage=The objects that the rule is for. Every field given must match, by any of its values
            selector: {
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
          }]
        }
