- {case: default autoscaler, traits: [{type: hpa}]}
- {case: autoscaler on 1.22, minor: 22, traits: [{type: hpa}]}
- {case: autoscaler on 1.23, minor: 23, traits: [{type: hpa}]}
- case: full autoscaler
  traits: [{type: hpa, properties: {min: 2, max: 3, targetKind: K, targetAPIVersion: g/v1, cpu: {type: AverageValue, value: 1}, mem: {value: 70}, podCustomMetrics: [{name: qps, value: "5"}]}}]
- {case: autoscaler by bytes, traits: [{type: hpa, properties: {mem: {type: AverageValue, value: 1000}}}]}
- {case: expose old ports, traits: [{type: expose, properties: {port: [80, 81]}}]}
- case: expose everything
  traits: [{type: expose, properties: {type: NodePort, annotations: {a: b}, matchLabels: {c: d}, ports: [{port: 80, nodePort: 30082}, {port: 53, protocol: UDP}, {port: 81, name: own}]}}]
- {case: expose both kinds of ports, traits: [{type: expose, properties: {port: [80], ports: [{port: 81}]}}]}
- {case: expose a node port in vain, traits: [{type: expose, properties: {type: LoadBalancer, ports: [{port: 81, nodePort: 30082}]}}]}
- {case: expose nothing, differs: renders a Service without ports, traits: [{type: expose}]}
- {case: gateway, traits: [{type: gateway, properties: &route {domain: example.com, http: {/: 80, /api: 81}}}]}
- {case: gateway on 1.18, minor: 18, traits: [{type: gateway, properties: *route}]}
- {case: gateway on 1.19, minor: 19, traits: [{type: gateway, properties: *route}]}
- {case: gateway with two paths to a port, differs: lists the port twice, traits: [{type: gateway, properties: {http: {/b: 81, /a: 81, /c: 80}}}]}
- {case: gateway with no path, differs: renders a Service without ports, traits: [{type: gateway}]}
- case: full gateway
  traits: [{type: gateway, properties: {<<: *route, name: pub, class: c, classInSpec: true, secretName: tls, gatewayHost: gw, pathType: Prefix, annotations: {a: b}, labels: {c: d}}}]
- {case: gateway with an empty name, differs: renders invalid names, traits: [{type: gateway, properties: {<<: *route, name: "", existingServiceName: ""}}]}
- {case: gateway to an existing Service, traits: [{type: gateway, properties: {<<: *route, name: pub, existingServiceName: svc}}]}
- {case: gateway with TLS and no domain, differs: fails, traits: [{type: gateway, properties: {http: {/: 80}, secretName: tls}}]}
- {case: gateway beside an exposed port, properties: {image: i, ports: [{port: 80, expose: true}]}, traits: [{type: gateway, properties: {http: {/: 80}}}]}
- {case: nocalhost, traits: [{type: nocalhost, properties: {port: 80, image: go}}]}
- {case: nocalhost for Java, traits: [{type: nocalhost, properties: {port: 80, image: java}}]}
- {case: nocalhost for Python, traits: [{type: nocalhost, properties: {port: 80, image: python}}]}
- {case: nocalhost for Node, traits: [{type: nocalhost, properties: {port: 80, image: node}}]}
- {case: nocalhost for Ruby, traits: [{type: nocalhost, properties: {port: 80, image: ruby}}]}
- case: full nocalhost
  traits:
    - type: nocalhost
      properties:
        port: 80
        image: own
        serviceType: statefulset
        gitUrl: https://example.com/a.git
        shell: sh
        workDir: /w
        storageClass: fast
        command: {run: [r], debug: [d]}
        debug: {remoteDebugPort: 9}
        hotReload: false
        sync: {type: sendReceive, filePattern: [a], ignoreFilePattern: [b]}
        env: [{name: A, value: b}]
        portForward: ["1:2"]
        persistentVolumeDirs: [{path: /p, capacity: 1Gi}]
        resources: {limits: {cpu: "3", memory: 3Gi}, requests: {cpu: "1", memory: 1Gi}}
- {case: gateway with a class annotation, traits: [{type: gateway, properties: {<<: *route, annotations: {kubernetes.io/ingress.class: own}}}]}
- {case: two gateways, traits: [{type: gateway, properties: {<<: *route, name: a}}, {type: gateway, properties: {<<: *route, name: b, class: c}}]}
