# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Changes, adds or leaves out components for a deploy
      step.
  name: override
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=The changes, made in this order
          components: [...{
            // +usage=A pattern for the names of the components to change, where * stands for any text. If none matches, a component is added
            name?: string
            // +usage=Without a name, the type of the components to change; with one, their new type
            type?: string
            // +usage=Properties to merge in; a list replaces the one that was there
            properties?: {...}
            // +usage=Traits to change, add or remove
            traits?: [...{
              // +usage=The trait's type
              type: string
              // +usage=Properties to merge in
              properties?: {...}
              // +usage=Whether to remove the trait
              disable: *false | bool
            }]
          }]
          // +usage=Names of the only components to deliver; by default all are
          selector?: [...string]
        }
