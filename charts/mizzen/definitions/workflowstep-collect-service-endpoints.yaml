# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Waits until an Application has an endpoint. Outputs
      find the first at value.url and value.endpoint, and all at outputs.endpoints.
  name: collect-service-endpoints
spec:
  schematic:
    cue:
      template: |
        import "vela/builtin"

        import "vela/query"

        collect: query.#CollectServiceEndpoints & {
          $params: app: {
            name:      parameter.name
            namespace: parameter.namespace
            filter: {if parameter.components != _|_ {components: parameter.components}}
          }
        }

        outputs: endpoints: [
          if collect.$returns.list != _|_ for found in collect.$returns.list
          let mismatches = [
            for field in ["port", "portName"] if parameter[field] != _|_
            if [if found.endpoint[field] != _|_ {found.endpoint[field]}, null][0] != parameter[field] {field},
            if parameter.outer != _|_ if parameter.outer if found.endpoint.inner != _|_ if found.endpoint.inner {"outer"},
          ]
          if len(mismatches) == 0 {found},
        ]

        wait: builtin.#ConditionalWait & {
          $params: {
            continue: len(outputs.endpoints) > 0
            message:  "Waiting for a matching endpoint of Application \(parameter.namespace)/\(parameter.name)"
          }
        }

        value: {
          for i, first in outputs.endpoints if i == 0 {
            endpoint: first.endpoint
            // An IPv6 address needs brackets.
            let host = [if endpoint.host =~ ":" {"[\(endpoint.host)]"}, endpoint.host][0]
            url: "\(parameter.protocal)://\(host):\(endpoint.port)"
          }
        }

        parameter: {
          // +usage=The Application to look at; by default this one
          name: *context.name | string
          // +usage=Its namespace; by default this one's
          namespace: *context.namespace | string
          // +usage=Only the endpoints of these components
          components?: [...string]
          // +usage=Only those with this port
          port?: int
          // +usage=Only those whose port has this name
          portName?: string
          // +usage=Only those that can be reached from outside the cluster
          outer?: bool
          // +usage=The scheme of value.url. The name is spelled so
          protocal: *"http" | "https"
        }
