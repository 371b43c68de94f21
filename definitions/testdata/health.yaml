- case: no status yet
  components: &replicated [webservice, worker, statefulset, ref-objects]
  object: &new {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 5}, spec: {replicas: 2}}
  message: Ready:0/2
- {case: an empty status, components: *replicated, object: {<<: *new, status: {}}, message: "Ready:0/2"}
- {case: none ready, components: *replicated, object: {<<: *new, status: {observedGeneration: 5, replicas: 2, updatedReplicas: 2}}, message: "Ready:0/2"}
- {case: some ready, components: *replicated, object: {<<: *new, status: {observedGeneration: 5, replicas: 2, updatedReplicas: 2, readyReplicas: 1}}, message: "Ready:1/2"}
- {case: all ready, components: *replicated, object: {<<: *new, status: {observedGeneration: 5, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}}, healthy: true, message: "Ready:2/2"}
- {case: an edit not yet seen, components: *replicated, object: {<<: *new, status: {observedGeneration: 4, replicas: 2, updatedReplicas: 2, readyReplicas: 2}}, message: "Ready:2/2"}
- {case: only old pods, components: *replicated, object: {<<: *new, status: {observedGeneration: 5, replicas: 2, readyReplicas: 2}}, message: "Ready:2/2"}
- {case: an old pod among the ready, components: *replicated, object: {<<: *new, status: {observedGeneration: 5, replicas: 3, updatedReplicas: 2, readyReplicas: 2}}, message: "Ready:2/2"}
- case: scaled to zero
  components: *replicated
  object: &zero {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 5}, spec: {replicas: 0}, status: {observedGeneration: 5}}
  healthy: true
  message: Ready:0/0
- {case: zero not yet seen, components: *replicated, object: {<<: *zero, metadata: {generation: 6}}, message: "Ready:0/0"}
- case: waived
  components: [webservice, statefulset]
  object: &waived {<<: *new, metadata: {generation: 1, annotations: {app.oam.dev/disable-health-check: "true"}}}
  healthy: true
  message: Ready:0/2
- {case: waived in vain, components: [worker, ref-objects], object: *waived, message: "Ready:0/2"}
- {case: not a Deployment, components: [ref-objects], object: {apiVersion: v1, kind: ConfigMap}, healthy: true}

- {case: no status yet, components: [daemon], object: &daemon {metadata: {generation: 5}}, message: "Ready:0/0"}
- {case: no node fits, components: [daemon], object: {<<: *daemon, status: {observedGeneration: 5}}, healthy: true, message: "Ready:0/0"}
- case: all ready
  components: [daemon]
  object: {<<: *daemon, status: {observedGeneration: 5, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2}}
  healthy: true
  message: Ready:2/2
- case: an edit not yet seen
  components: [daemon]
  object: {<<: *daemon, status: {observedGeneration: 4, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2}}
  message: Ready:2/2
- case: an old pod
  components: [daemon]
  object: {<<: *daemon, status: {observedGeneration: 5, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 1, numberReady: 2}}
  message: Ready:2/2
- case: some ready
  components: [daemon]
  object: {<<: *daemon, status: {observedGeneration: 5, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 1}}
  message: Ready:1/2

- {case: no status yet, components: [task], object: &job {spec: {completions: 2, parallelism: 2}}, message: "Active/Failed/Succeeded:0/0/0"}
- {case: running, components: [task], object: {<<: *job, status: {active: 1, failed: 3, succeeded: 1}}, message: "Active/Failed/Succeeded:1/3/1"}
- {case: done, components: [task], object: {<<: *job, status: {failed: 3, succeeded: 2}}, healthy: true, message: "Active/Failed/Succeeded:0/3/2"}
- {case: half done one at a time, differs: health, components: [task], object: {spec: {completions: 2, parallelism: 1}, status: {succeeded: 1}}, message: "Active/Failed/Succeeded:0/0/1"}
- {case: done one at a time, differs: health, components: [task], object: {spec: {completions: 2, parallelism: 1}, status: {succeeded: 2}}, healthy: true, message: "Active/Failed/Succeeded:0/0/2"}
- {case: a CronJob, components: [cron-task], object: {}, healthy: true}

- {case: no ports, differs: health, trait: expose, healthy: true, message: There is no Service; it needs ports}
- {case: a cluster IP, trait: expose, key: service, object: {spec: {type: ClusterIP, clusterIP: 10.0.0.1}}, healthy: true, message: "ClusterIP: 10.0.0.1"}
- {case: a node port, trait: expose, key: service, object: {spec: {type: NodePort, clusterIP: 10.0.0.1}}, healthy: true}
- {case: no balancer yet, differs: message, trait: expose, key: service, object: &balanced {spec: {type: LoadBalancer}}, message: "Waiting for the load balancer's address"}
- {case: a balancer's IP, trait: expose, key: service, object: {<<: *balanced, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}, healthy: true, message: "ExternalIP: 192.0.2.1"}
- {case: a balancer's name, differs: health, trait: expose, key: service, object: {<<: *balanced, status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}}, healthy: true, message: "ExternalIP: lb.example.com"}

- {case: no Ingress, differs: message, trait: gateway, message: The Ingress does not exist yet}
- {case: no address, differs: message, trait: gateway, key: ingress, object: {kind: Ingress, metadata: {name: web}, spec: {rules: [{}]}}, healthy: true, message: "Host: any, address: none yet"}
- case: a named gateway with an address
  differs: message
  trait: gateway
  key: ingress-pub
  object: {kind: Ingress, metadata: {name: web}, spec: {rules: [{host: example.com}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
  healthy: true
  message: "Host: example.com, address: 192.0.2.1"

- {case: any object, components: [raw], object: *new, healthy: true}
- {case: no cluster IP, differs: message, trait: ingress, key: service, object: {kind: Service, spec: {clusterIP: ""}}, message: The Ingress does not exist yet}
- {case: a cluster IP, differs: message, trait: ingress-1-20, key: service, object: {kind: Service, spec: {clusterIP: 10.0.0.1}}, healthy: true, message: The Ingress does not exist yet}
- case: a balancer's name
  differs: message
  trait: pure-ingress
  key: ingress
  object: {kind: Ingress, spec: {rules: [{host: example.com}]}, status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}}
  healthy: true
  message: "Host: example.com, address: lb.example.com"
