- {case: raw with a name, type: raw, properties: {apiVersion: v1, kind: ConfigMap, metadata: {name: own, labels: {a: b}}, data: {c: d}}}
- {case: raw with a trait, type: raw, properties: {apiVersion: v1, kind: ConfigMap}, traits: [{type: labels, properties: {a: b}}]}

- {case: configmap with nothing, traits: [{type: configmap}]}
- case: configmap beside other mounts and a sidecar
  properties: {image: i, volumeMounts: {emptyDir: [{name: own, mountPath: /own}]}}
  traits:
    - &sidecar {type: sidecar, properties: {name: side, image: s}}
    - {type: configmap, properties: {volumes: [{name: a, mountPath: /a, data: {k: v}}, {name: b, mountPath: /b, readOnly: true}, {name: c, mountPath: /c, data: {}}]}}
- case: configmap mounted twice
  differs: lists the volume twice
  traits: [{type: configmap, properties: {volumes: [{name: a, mountPath: /a, data: {k: v}}, {name: a, mountPath: /b}]}}]
- case: configmap with names that no volume can have
  differs: renders invalid names
  traits:
    - type: configmap
      properties:
        volumes:
          - {name: a.b, mountPath: /a, data: {k: v}}
          - {name: a-b, mountPath: /b}
          - {name: a-name-that-is-longer-than-the-sixty-three-characters-of-a-label-value, mountPath: /c, data: {k: v}}
- case: configmap in a CronJob
  differs: mounts nothing
  type: cron-task
  properties: &nightly {image: i, schedule: "0 0 * * *"}
  traits: [&mounted {type: configmap, properties: {volumes: [{name: a, mountPath: /a}]}}]
- {case: configmap without pods, differs: adds a container without an image, type: raw, properties: {apiVersion: v1, kind: ConfigMap}, traits: [*mounted]}

- {case: ingress with two ports, differs: renders v1beta1 and unnamed ports, traits: [{type: ingress, properties: &paths {domain: example.com, http: {/: 80, /api: 81, /docs: 80}}}]}
- {case: ingress-1-20 with two ports, differs: renders unnamed ports, traits: [{type: ingress-1-20, properties: *paths}]}
- {case: ingress-1-20 with the default class, traits: [{type: ingress-1-20, properties: {domain: example.com, http: {/: 80}}}]}
- {case: ingress-1-20 with no path, differs: renders a Service without ports, traits: [{type: ingress-1-20, properties: {domain: example.com}}]}
- {case: pure-ingress with two ports, differs: renders v1beta1, traits: [{type: pure-ingress, properties: *paths}]}

- {case: node-affinity with nothing, traits: [{type: node-affinity}]}
- {case: node-affinity with several, traits: [&placed {type: node-affinity, properties: {affinity: {a: [b, c], d: [e]}, tolerations: {f: g, h: i}}}]}
- {case: node-affinity twice, traits: [*placed, *placed]}
- {case: node-affinity with no label, differs: renders a term that no node matches, traits: [{type: node-affinity, properties: {affinity: {}}}]}
- case: node-affinity after affinity
  differs: fails
  traits:
    - type: affinity
      properties:
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: x, operator: Exists}]}, {matchFields: [{key: metadata.name, values: [one]}]}]}}
        tolerations: [{key: z, operator: Exists}]
    - *placed
- {case: node-affinity in a CronJob, differs: places nothing, type: cron-task, properties: *nightly, traits: [*placed]}

- case: full pvc
  traits:
    - type: pvc
      properties:
        <<: &claim {claimName: data, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}}
        volumeName: disk
        storageClassName: fast
        dataSource: &source {apiGroup: "", kind: PersistentVolumeClaim, name: old}
        dataSourceRef: *source
        volumesToMount: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]
- {case: pvc that is not mounted, traits: [{type: pvc, properties: *claim}]}
- {case: pvc as a device, traits: [{type: pvc, properties: {<<: *claim, volumeMode: Block, volumesToMount: [{name: a, devicePath: /dev/a}]}}]}
- {case: pvc as a device without its path, traits: [{type: pvc, properties: {<<: *claim, volumeMode: Block, volumesToMount: [{name: a, mountPath: /a}]}}]}
- {case: pvc beside a sidecar, differs: fails, traits: [*sidecar, {type: pvc, properties: {<<: *claim, volumesToMount: [{name: a, mountPath: /a}]}}]}
- case: pvc with a selector
  differs: writes it into dataSource
  traits: [{type: pvc, properties: {<<: *claim, selector: {matchLabels: {a: b}, matchExpressions: {key: c, operator: In, values: [d]}}}}]
- {case: pvc with no access mode, differs: renders a claim that the server refuses, traits: [{type: pvc, properties: {claimName: data, resources: {requests: {storage: 1Gi}}}}]}
- {case: pvc of a fraction, differs: fails, traits: [{type: pvc, properties: {<<: *claim, resources: {requests: {storage: 1.5Gi}}}}]}
- {case: pvc with a unit that Kubernetes lacks, differs: renders it, traits: [{type: pvc, properties: {<<: *claim, resources: {requests: {storage: 1K}}}}]}

- {case: volumes with nothing, traits: [{type: volumes}]}
- case: volumes of every kind
  properties: {image: i, volumeMounts: {emptyDir: [{name: own, mountPath: /own}]}}
  traits:
    - type: volumes
      properties:
        volumes:
          - {name: a, type: emptyDir}
          - {name: b, type: pvc, claimName: data}
          - {name: c, type: configMap, cmName: settings, items: [{key: k, path: p}]}
          - {name: d, type: secret, secretName: login, defaultMode: 256}
- {case: volumes without a type, traits: [{type: volumes, properties: {volumes: [{name: a}]}}]}
