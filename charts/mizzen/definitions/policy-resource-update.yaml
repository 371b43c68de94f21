# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: 'Says how existing objects are changed: by merging,
      by replacing, or by deleting and creating them.'
  name: resource-update
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=The way for some objects; the first rule that matches counts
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

            // +usage=How the objects are changed
            strategy: {
              // +usage=patch keeps the fields that others have added; replace drops them
              op: *"patch" | "replace"
              // +usage=Field paths, such as spec.template; if one differs, the object is deleted and created again
              recreateFields?: [...string]
            }
          }]
        }
