# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Lists the properties of the type env-binding,
      and is refused as a type itself, since it places nothing. Use topology and override.
  labels:
    custom.definition.oam.dev/deprecated: "true"
  name: envbinding
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=The environments
          envs: [...{
            // +usage=Its name, as a deploy2env step gives it
            name: string
            // +usage=Where its components go
            placement?: {
              // +usage=The cluster
              clusterSelector?: {
                // +usage=Its name
                name: *"local" | string
                // +usage=Refused; give a name, or use a topology policy
                labels?: [string]: string
              }
              // +usage=The namespace
              namespaceSelector?: {
                // +usage=Its name; by default the Application's
                name?: string
                // +usage=Refused; give a name, or use a topology policy
                labels?: [string]: string
              }
            }
            // +usage=What goes there; by default all components
            selector?: {
              // +usage=Names of components
              components: [...string]
            }
            // +usage=What differs there
            patch?: {
              // +usage=Changes to components, as an override policy has them
              components: [...close({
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
              })]
            }
          }]
        }
