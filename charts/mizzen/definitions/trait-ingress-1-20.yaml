# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Routes HTTP traffic to the workload, through a
      Service and an Ingress of a given class. Use gateway.
  labels:
    custom.definition.oam.dev/deprecated: "true"
  name: ingress-1-20
spec:
  schematic:
    cue:
      template: |
        import "list"

        outputs: service: {
          let numbers = [for n in parameter.http {n}]
          apiVersion: "v1"
          kind:       "Service"
          metadata: name: context.name
          spec: {
            selector: {"app.oam.dev/component": context.name}
            ports: [for i, n in numbers if !list.Contains(list.Take(numbers, i), n) {
              // A single port has no name in KubeVela either, so a handover does not change it.
              if len(numbers) > 1 {name: "port-\(n)"}
              port:       n
              targetPort: n
            }]
          }
        }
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
          metadata: annotations: "kubernetes.io/ingress.class": parameter.class
        }

        errs: [if len(parameter.http) == 0 {"http: needs at least one path"}]

        parameter: {
          // +usage=The host name to answer for
          domain: string
          // +usage=The port for each path, such as "/": 8080
          http: [string]: int

          // +usage=The class of the ingress controller
          class: *"nginx" | string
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
    healthPolicy: |
      isHealth: (*context.outputs.service.spec.clusterIP | "") != ""
