# Every field that a hash takes in. The annotation "hash" is what vela-core makes of the object.
apiVersion: core.oam.dev/v1beta1
kind: WorkloadDefinition
metadata: {name: configmaps}
spec:
  definitionRef: {name: configmaps, version: v1}
  childResourceKinds: [{apiVersion: v1, kind: Pod, selector: {a: b}}]
  revisionLabel: edition
  podSpecPath: spec
  status: {customStatus: 'message: "there"'}
  schematic: {cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}, parameter: text: string'}}
  extension: {a: b}
---
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: full, annotations: {hash: "2c8c0323bde9235b"}}
spec:
  version: 1.2.3
  workload: {type: configmaps, definition: {apiVersion: v1, kind: ConfigMap}}
  childResourceKinds: [{apiVersion: v1, kind: Pod, selector: {a: b}}]
  revisionLabel: edition
  podSpecPath: spec
  status: {customStatus: 'message: "there"', healthPolicy: "isHealth: true", details: "count: 1"}
  schematic: {cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}, parameter: {text: string, ...}'}}
  extension: {z: "<&>", a: [1, 2.5]}
---
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: module, annotations: {hash: "3337d99d11656987"}}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic:
    terraform:
      configuration: 'variable "size" {}'
      type: hcl
      path: folder
      writeConnectionSecretToRef: {name: connection, namespace: one}
      providerRef: {name: provider, namespace: two}
      customRegion: north
      gitCredentialsSecretReference: {name: git, namespace: three}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: marked, annotations: {hash: "598f13a1ffe365a2"}}
spec:
  version: 2.0.0
  definitionRef: {name: configmaps, version: v1}
  workloadRefPath: data.workload
  podDisruptive: true
  appliesToWorkloads: ["*"]
  conflictsWith: [other]
  controlPlaneOnly: true
  stage: PreDispatch
  status: {healthPolicy: "isHealth: true"}
  schematic: {cue: {template: "patch: data: mark: parameter.mark, parameter: mark: string"}}
  extension: {a: b}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: managing, annotations: {hash: "6d9babaf98c592b9"}}
spec: {revisionEnabled: true, controlPlaneOnly: true, schematic: {cue: {template: "patch: {}"}}}
---
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata: {name: beside, annotations: {hash: "9dac3ef53c7f251c"}}
spec:
  version: 3.0.0
  definitionRef: {name: configmaps, version: v1}
  manageHealthCheck: true
  priority: 7
  schematic: {cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}, parameter: text: string'}}
---
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata: {name: widening, annotations: {hash: "e7778cf4feafd1d3"}}
spec:
  scope: Application
  schematic:
    cue:
      template: |
        output: components: [for c in context.appComponents {c}, {name: "added", type: "full", properties: {text: parameter.text, also: 1}}]
        parameter: text: string
---
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata: {name: idle, annotations: {hash: "8f8fe2d43dd35ac1"}}
spec:
  version: 4.0.0
  definitionRef: {name: configmaps, version: v1}
  schematic: {cue: {template: 'value: "done", parameter: {...}'}}
---
apiVersion: core.oam.dev/v1alpha1
kind: Policy
metadata: {name: here}
type: topology
properties: {clusters: [local]}
---
apiVersion: core.oam.dev/v1alpha1
kind: Workflow
metadata: {name: outside}
steps: [{name: there, type: deploy, properties: {policies: [here]}}]
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: inline, annotations: {hash: "72cb09c8c33f4d85"}}
spec:
  components:
  - name: first
    type: full
    externalRevision: first-of-all
    properties: {text: "<ü&>", number: 1.5, list: [{z: 1, a: null}]}
    outputs: [{name: said, valueFrom: output.data.text}]
    traits: [{type: marked, properties: {mark: "a>b"}}]
  - {name: second, type: full, properties: {text: b}, dependsOn: [first], inputs: [{from: said, parameterKey: heard}]}
  policies:
  - {name: extra, type: beside, properties: {text: c}}
  - {type: apply-once, properties: {enable: false}}
  workflow:
    mode: {steps: StepByStep, subSteps: DAG}
    steps:
    - {name: one, type: idle, meta: {alias: One}, if: always, timeout: 1h, outputs: [{name: value, valueFrom: value}], properties: {a: "<"}}
    - name: group
      type: step-group
      mode: StepByStep
      dependsOn: [one]
      subSteps: [{name: inner, type: idle, inputs: [{from: value, parameterKey: a}]}]
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: referring, annotations: {hash: "106726d6e679e05f"}}
spec:
  components: [{name: third, type: full@v1.2.3, properties: {text: d}}]
  workflow: {ref: outside}
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: by-workload, annotations: {hash: "234a1ca37f53e8d"}}
spec:
  components: [{name: fourth, type: configmaps, properties: {text: e}}]
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: rewritten, annotations: {hash: "7acaaf9f234cec35"}}
spec:
  components: [{name: fifth, type: full, properties: {text: f}}]
  policies: [{name: wider, type: widening, properties: {text: "g>"}}]
