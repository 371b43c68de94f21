# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  annotations:
    definition.oam.dev/description: Any resource of Azure Resource Manager, as an
      ExternalResource in the hub cluster.
  name: azure-resource
spec:
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "extensions.mizzen.dev/v1alpha1"
          kind:       "ExternalResource"
          metadata: {
            labels: "app.oam.dev/cluster": "local"
            if parameter.policy != _|_ {annotations: "extensions.mizzen.dev/reconcile-policy": parameter.policy}
          }
          spec: {
            providerRef: parameter.provider
            parameters: {
              type:       parameter.type
              apiVersion: parameter.apiVersion
              name:       *parameter.name | context.name
              if parameter.parentID != _|_ {parentID: parameter.parentID}
              if parameter.body != _|_ {body: parameter.body}
            }
            if parameter.owner != _|_ {ownerRef: name: parameter.owner}
            if parameter.adopt {adopt: true}
            if parameter.secretInputs != _|_ {secretInputs: parameter.secretInputs}
            if parameter.outputs != _|_ {outputs: parameter.outputs}
          }
        }

        parameter: {
          // +usage=The name of an ExternalProvider
          provider: string
          // +usage=manage by default; skip only reads, and detach-on-delete leaves what was made when the component goes
          policy?: "manage" | "skip" | "detach-on-delete"

          // +usage=The resource's type, such as Microsoft.Storage/storageAccounts
          type: string
          // +usage=The version of that type's API
          apiVersion: string
          // +usage=Its name in Azure; by default the component's
          name?: string
          // +usage=The component, or other ExternalResource of this namespace, that is its parent
          owner?: string
          // +usage=The ID of a parent that Mizzen does not manage, such as resourceGroups/shop
          parentID?: string
          // +usage=What is sent to Azure, as in its REST reference
          body?: {...}
          // +usage=Take over a resource that exists already
          adopt: *false | bool
          // +usage=Values from Secrets, which are placed in the body when it is sent
          secretInputs?: [...{
            // +usage=A JSON pointer into the body
            pointer: string
            // +usage=A key of a Secret in this namespace
            secretKeyRef: {
              // +usage=The Secret's name
              name: string
              // +usage=The key
              key: string
            }
          }]
          // +usage=Values of the resource to keep in a Secret
          outputs?: {
            // +usage=The Secret's name
            secretName: string
            // +usage=Its keys
            values: [...{
              // +usage=The key in the Secret
              key: string
              // +usage=An action whose answer has the value, such as listKeys; by default the resource itself has it
              action?: string
              // +usage=A JSON pointer to the value
              pointer: string
            }]
          }
        }
  status:
    customStatus: |
      message: [for text in [for c in [for c in *context.output.status.conditions | [] if (*c.observedGeneration | 0) == context.output.metadata.generation {c}] {
        if c.message != _|_ {"\(c.reason): \(c.message)"}
        if c.message == _|_ {c.reason}
      }] {text}, "Not yet seen by the controller of external resources"][0]
    healthPolicy: |
      isHealth: len([for c in [for c in *context.output.status.conditions | [] if (*c.observedGeneration | 0) == context.output.metadata.generation {c}] if c.status == "True" {c}]) > 0
  workload:
    type: autodetects.core.oam.dev
