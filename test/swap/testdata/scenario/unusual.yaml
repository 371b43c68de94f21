# Objects that are rendered again with no run, by themselves and under the policies that leave marks.
metadata: {name: still, annotations: {phase: running, team: shop}}
spec:
  components:
  - {name: still, type: note, properties: {text: one}, traits: [{type: late}, {type: early}]}
  - {name: moving, type: webservice, properties: {image: "web:1"}, traits: [{type: following}]}
  policies:
  - {name: beside, type: beside, properties: {}}
---
metadata: {name: shared, annotations: {phase: running}}
spec:
  components:
  - {name: shared, type: webservice, properties: {image: "web:1"}, traits: [{type: following}]}
  policies:
  - {name: beside, type: beside, properties: {}}
  - {name: share, type: shared-resource, properties: {rules: [{selector: {resourceTypes: [ConfigMap]}}]}}
---
metadata: {name: lasting, annotations: {phase: running}}
spec:
  components:
  - {name: lasting, type: webservice, properties: {image: "web:1"}, traits: [{type: following}]}
  policies:
  - {name: beside, type: beside, properties: {}}
  - {name: keep, type: garbage-collect, properties: {rules: [{selector: {resourceTypes: [ConfigMap]}, strategy: onAppDelete}]}}
---
metadata: {name: once, annotations: {phase: running}}
spec:
  components:
  - {name: once, type: webservice, properties: {image: "web:1"}, traits: [{type: following}]}
  policies:
  - {name: beside, type: beside, properties: {}}
  - {name: once, type: apply-once, properties: {enable: true}}
---
metadata: {name: stopped, annotations: {phase: workflowSuspending}}
spec:
  components:
  - {name: stopped, type: webservice, properties: {image: "web:1"}, traits: [{type: following}]}
  policies:
  - {name: beside, type: beside, properties: {}}
  - {name: share, type: shared-resource, properties: {rules: [{selector: {resourceTypes: [ConfigMap]}}]}}
  workflow:
    steps:
    - {name: stopped, type: apply-component, properties: {component: stopped}}
    - {name: approval, type: suspend}
---
# Names that are generated, and objects that go elsewhere.
metadata: {name: traits, annotations: {phase: running}}
spec:
  components:
  - {name: named, type: note, properties: {text: one}, traits: [{type: nameless, properties: {text: a}}, {type: at-home}]}
  - {name: placed, type: webservice, properties: {image: "web:1"}, traits: [{type: following}]}
  policies:
  - {name: east, type: topology, properties: {clusters: [local], namespace: east}}
---
metadata: {name: replicated, annotations: {phase: running}}
spec:
  components:
  - {name: region, type: regional, properties: {}}
  policies:
  - {name: here, type: topology, properties: {clusters: [local]}}
  - {name: regions, type: replication, properties: {keys: [north, south], selector: [region]}}
  workflow:
    steps:
    - {name: all, type: deploy, properties: {policies: [here, regions]}}
---
metadata: {name: reading, annotations: {phase: running}}
spec:
  components:
  - {name: source, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: source}}]}}
  - name: giver
    type: note
    properties: {text: given}
    outputs: [{name: text, valueFrom: output.data.text}]
  - name: taker
    type: note
    properties: {}
    inputs: [{from: text, parameterKey: text}]
  policies:
  - {name: not-ours, type: read-only, properties: {rules: [{selector: {componentNames: [source]}}]}}
