# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Lets several Applications use one object. The
      first writes it, and the last to leave deletes it.
  name: shared-resource
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=Which objects are shared; every Application that uses one needs such a rule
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
