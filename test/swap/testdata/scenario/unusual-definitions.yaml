# Definitions that use the fields which the built-in ones do not.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata: {name: beside}
spec:
  schematic: {cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.appName + "-beside", data: text: "first"}'}}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: late}
spec:
  stage: PostDispatch
  schematic: {cue: {template: 'outputs: late: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-late", data: text: "first"}'}}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: following}
spec:
  stage: PostDispatch
  schematic:
    cue:
      template: |
        outputs: ready: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-ready", data: text: "\(context.output.status.readyReplicas)"}
        outputs: count: {apiVersion: "v1", kind: "Secret", metadata: name: context.name + "-ready", stringData: text: "\(context.output.status.readyReplicas)"}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: early}
spec:
  stage: PreDispatch
  schematic: {cue: {template: 'outputs: early: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-early"}'}}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: nameless}
spec:
  schematic: {cue: {template: 'outputs: note: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}, parameter: text: string'}}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: at-home}
spec:
  controlPlaneOnly: true
  schematic: {cue: {template: 'outputs: home: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-at-home"}'}}
---
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: regional}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic: {cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-" + context.replicaKey}'}}
