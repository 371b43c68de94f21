# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Offers the workload's ports through a Service
      named after the component, once the workload is healthy.
  name: expose
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  schematic:
    cue:
      template: |
        import "strings"

        let offered = [
          if parameter.ports != _|_ for p in parameter.ports {
            if p.name != _|_ {name: p.name}
            if p.name == _|_ {
              if p.protocol == "TCP" {name: "port-\(p.port)"}
              if !(p.protocol == "TCP") {name: "port-\(p.port)-\(strings.ToLower(p.protocol))"}
            }
            port:       p.port
            targetPort: p.port
            protocol:   p.protocol
            if parameter.type == "NodePort" if p.nodePort != _|_ {nodePort: p.nodePort}
          },
          if parameter.ports == _|_ if parameter.port != _|_ for n in parameter.port {name: "port-\(n)", port: n, targetPort: n},
        ]

        // No server accepts a Service without ports, but under vela-core such an Application runs.
        outputs: {
          if len(offered) > 0 {
            service: {
              apiVersion: "v1"
              kind:       "Service"
              metadata: name:        context.name
              metadata: annotations: parameter.annotations
              spec: {
                type: parameter.type
                selector: [if parameter.matchLabels != _|_ {parameter.matchLabels}, {"app.oam.dev/component": context.name}][0]
                ports: offered
              }
            }
          }
        }

        parameter: {
          // +usage=The ports to offer
          ports?: [...{
            // +usage=The port of the Service, and of the pods
            port: int
            // +usage=The port's name; by default port-NUMBER, followed by the protocol unless that is TCP
            name?: string
            // +usage=The transport protocol
            protocol: *"TCP" | "UDP" | "SCTP"

            // +usage=The port on each node, when type is NodePort
            nodePort?: int
          }]
          // +usage=Deprecated: use ports
          port?: [...int]
          // +usage=The type of the Service
          type: *"ClusterIP" | "NodePort" | "LoadBalancer" | "ExternalName"
          // +usage=Annotations for the Service
          annotations: [string]: string
          // +usage=Labels of the pods to send traffic to; by default the component's pods
          matchLabels?: [string]: string
        }
  stage: PostDispatch
  status:
    customStatus: |
      message: [
        if len([if context.outputs.service != _|_ {context.outputs.service}]) == 0 {"There is no Service; it needs ports"},
        for object in [if context.outputs.service != _|_ {context.outputs.service}] if object.spec.type == "ClusterIP" {"ClusterIP: \(object.spec.clusterIP)"},
        for object in [if context.outputs.service != _|_ {context.outputs.service}] for address in [
          if object.status.loadBalancer.ingress != _|_ for entry in object.status.loadBalancer.ingress
          for field in ["ip", "hostname"] if entry[field] != _|_ {entry[field]},
        ] {"ExternalIP: \(address)"},
        for object in [if context.outputs.service != _|_ {context.outputs.service}] if object.spec.type == "LoadBalancer" {"Waiting for the load balancer's address"},
        "",
      ][0]
    healthPolicy: |
      isHealth: len([for object in [if context.outputs.service != _|_ {context.outputs.service}] if object.spec.type == "LoadBalancer" if len([
        if object.status.loadBalancer.ingress != _|_ for entry in object.status.loadBalancer.ingress
        for field in ["ip", "hostname"] if entry[field] != _|_ {entry[field]},
      ]) == 0 {true}]) == 0
