# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Routes HTTP traffic to a Service that has the
      component's name, through an Ingress. Use gateway with existingServiceName.
  labels:
    custom.definition.oam.dev/deprecated: "true"
    custom.definition.oam.dev/ui-hidden: "true"
  name: pure-ingress
spec:
  appliesToWorkloads:
  - '*'
  schematic:
    cue:
      template: |
        outputs: ingress: {
          apiVersion: "networking.k8s.io/v1"
          kind:       "Ingress"
          metadata: name: context.name
          spec: rules: [{
            host: parameter.domain
            http: paths: [for route, target in parameter.http {
              path:     route
              pathType: "ImplementationSpecific"
              backend: service: {name: context.name, port: number: target}
            }]
          }]
        }

        errs: [if len(parameter.http) == 0 {"http: needs at least one path"}]

        parameter: {
          // +usage=The host name to answer for
          domain: string
          // +usage=The port for each path, such as "/": 8080
          http: [string]: int
        }
  status:
    customStatus: |
      message: [
        for object in [if context.outputs != _|_ for output in context.outputs if output.kind == "Ingress" {output}]
        let addresses = [
          if object.status.loadBalancer.ingress != _|_ for entry in object.status.loadBalancer.ingress
          for field in ["ip", "hostname"] if entry[field] != _|_ {entry[field]},
        ] {
          let host = *object.spec.rules[0].host | "any"
          "Host: \(host), address: \([for address in addresses {address}, "none yet"][0])"
        },
        "The Ingress does not exist yet",
      ][0]
