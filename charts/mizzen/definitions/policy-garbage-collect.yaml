# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Says when and how objects that the Application
      no longer wants are deleted.
  name: garbage-collect
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=How many revisions to keep beside the latest, in place of the controller's limit
          applicationRevisionLimit?: int
          // +usage=Whether objects of earlier revisions stay until the Application is deleted
          keepLegacyResource: *false | bool
          // +usage=Whether objects of earlier revisions are deleted after a failed run too
          continueOnFailure: *false | bool
          // +usage=Exceptions for some objects; the first rule that matches counts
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

            // +usage=When the object is deleted: once a revision drops it, only with the Application, or never
            strategy: *"onAppUpdate" | "onAppDelete" | "never"
            // +usage=orphan releases the object instead of deleting it; cascading deletes what it owns too, such as a Job's pods
            propagation?: "orphan" | "cascading"
          }]
        }
