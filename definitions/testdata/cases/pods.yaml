- {case: no affinity, traits: [{type: affinity}]}
- case: every affinity
  traits:
    - type: affinity
      properties:
        podAffinity: &pods
          required: [&term {topologyKey: zone, namespaces: [a], labelSelector: &selector {matchLabels: {a: b}, matchExpressions: [{key: k, values: [v]}]}, namespaceSelector: {matchLabels: {c: d}}}]
          preferred: [{weight: 1, podAffinityTerm: *term}]
        podAntiAffinity: *pods
        nodeAffinity:
          required: {nodeSelectorTerms: [&node {matchExpressions: [{key: k, operator: Gt, values: ["1"]}], matchFields: [{key: f}]}]}
          preferred: [{weight: 2, preference: *node}]
        tolerations: [{key: k, value: v, effect: NoExecute, tolerationSeconds: 1}, {operator: Exists}]
- {case: empty affinities, traits: [{type: affinity, properties: {podAffinity: {}, nodeAffinity: {}, tolerations: []}}]}
- {case: affinity in a namespace, differs: renders a field that does not exist, traits: [{type: affinity, properties: {podAffinity: {required: [{topologyKey: z, namespace: a}]}}}]}
- {case: affinity in namespaces, traits: [{type: affinity, properties: {podAntiAffinity: {required: [{topologyKey: z, namespaces: [a]}]}}}]}
- {case: affinity with a bad weight, traits: [{type: affinity, properties: {nodeAffinity: {preferred: [{weight: 0, preference: {}}]}}}]}
- {case: tolerations twice, traits: [{type: affinity, properties: {tolerations: [{key: a}]}}, {type: affinity, properties: {tolerations: [{key: b}]}}]}
- case: annotations
  properties: {image: i, annotations: {a: old, b: gone}}
  traits: [{type: annotations, properties: {a: new, b: null}}]
- {case: annotations on a cron-task, type: cron-task, properties: &cron {image: i, schedule: "@daily"}, traits: [&note {type: annotations, properties: {a: b}}]}
- {case: labels on a cron-task, type: cron-task, properties: *cron, traits: [{type: labels, properties: {a: b}}]}
- {case: annotations without pods, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap}]}, traits: [*note]}
- case: host aliases merge
  properties: {image: i, hostAliases: [{ip: 10.0.0.1, hostnames: [a]}]}
  traits: [{type: hostalias, properties: {hostAliases: [{ip: 10.0.0.2, hostnames: [b]}, {ip: 10.0.0.1, hostnames: [a, c]}]}}]
- {case: JSON merge patch, traits: [{type: json-merge-patch, properties: {spec: {replicas: 2, selector: null}}}]}
- {case: JSON patch, traits: [{type: json-patch, properties: {operations: [{op: add, path: /spec/replicas, value: 2}, {op: remove, path: /spec/selector}]}}]}
- {case: empty JSON patch, traits: [{type: json-patch}]}
- {case: default strategy, differs: fails, traits: [{type: k8s-update-strategy}]}
- {case: rolling Deployment, traits: [{type: k8s-update-strategy, properties: {strategy: &rolling {rollingStrategy: {maxSurge: 50%, partition: 2}}}}]}
- {case: rolling by count, differs: renders the counts as text, traits: [{type: k8s-update-strategy, properties: {strategy: {rollingStrategy: {maxSurge: "1", maxUnavailable: "0"}}}}]}
- {case: recreated Deployment, traits: [{type: k8s-update-strategy, properties: {strategy: {<<: *rolling, type: Recreate}}}]}
- {case: Deployment on delete, traits: [{type: k8s-update-strategy, properties: {strategy: {type: OnDelete}}}]}
- {case: rolling StatefulSet, type: statefulset, traits: [{type: k8s-update-strategy, properties: {targetKind: StatefulSet, strategy: *rolling}}]}
- {case: StatefulSet on delete, type: statefulset, traits: [{type: k8s-update-strategy, properties: {targetKind: StatefulSet, strategy: {type: OnDelete}}}]}
- {case: recreated StatefulSet, type: statefulset, traits: [{type: k8s-update-strategy, properties: {targetKind: StatefulSet, strategy: {type: Recreate}}}]}
- {case: rolling DaemonSet, type: daemon, traits: [{type: k8s-update-strategy, properties: {targetKind: DaemonSet, strategy: *rolling}}]}
- {case: DaemonSet on delete, type: daemon, traits: [{type: k8s-update-strategy, properties: {targetKind: DaemonSet, strategy: {type: OnDelete}}}]}
- case: strategy over another
  traits: [{type: k8s-update-strategy, properties: {strategy: *rolling}}, {type: k8s-update-strategy, properties: {strategy: {type: Recreate}}}]
- {case: default pod security, traits: [{type: podsecuritycontext}]}
- case: full pod security
  traits: [{type: podsecuritycontext, properties: {fsGroup: 1, runAsGroup: 2, runAsUser: 3, runAsNonRoot: false, appArmorProfile: {type: Localhost, localhostProfile: a}, seccompProfile: {type: RuntimeDefault}}}]
- {case: pod security twice, traits: [{type: podsecuritycontext, properties: {fsGroup: 1}}, {type: podsecuritycontext, properties: {runAsUser: 2}}]}
- case: spread
  traits: [{type: topologyspreadconstraints, properties: {constraints: [{maxSkew: 1, topologyKey: z}, {maxSkew: 2, topologyKey: h, labelSelector: *selector, whenUnsatisfiable: ScheduleAnyway, minDomains: 2, matchLabelKeys: [a], nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor}]}}]
- {case: no spread, traits: [{type: topologyspreadconstraints}]}
- {case: existing account, traits: [{type: service-account, properties: {name: sa}}]}
- {case: account over another, traits: [{type: service-account, properties: {name: a}}, {type: service-account, properties: {name: b, privileges: []}}]}
- case: new account with privileges
  traits: [{type: service-account, properties: {name: sa, create: true, privileges: [{verbs: [get], apiGroups: [""], resources: [pods], resourceNames: [a]}, {scope: cluster, verbs: [get], nonResourceURLs: [/healthz]}]}}]
- {case: existing account with privileges, traits: [{type: service-account, properties: {name: sa, privileges: [{verbs: [get]}]}}]}
- {case: a toleration with an unknown property, traits: [{type: affinity, properties: {tolerations: [{key: a, other: 1}]}}]}
