# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  annotations:
    definition.oam.dev/description: Kubernetes manifests, delivered as written. The
      first one is the workload that traits patch.
  name: k8s-objects
spec:
  schematic:
    cue:
      template: |
        output: {
          if len(parameter.objects) > 0 {parameter.objects[0]}
        }

        outputs: {
          for i, object in parameter.objects if i > 0 {"objects-\(i)": object}
        }

        errs: [if len(parameter.objects) == 0 {"objects: needs at least one manifest"}]

        parameter: {
          // +usage=The manifests, each with its apiVersion and kind
          objects: [...{}]
        }
  status:
    customStatus: |
      message: (*context.workloads.message | "")
    healthPolicy: |
      isHealth: (*context.workloads.ready | true)
  workload:
    type: autodetects.core.oam.dev
