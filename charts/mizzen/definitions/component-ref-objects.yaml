# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  annotations:
    definition.oam.dev/description: Copies of objects that exist in a cluster or at
      a URL. The first one is the workload that traits patch.
  labels:
    custom.definition.oam.dev/ui-hidden: "true"
  name: ref-objects
spec:
  schematic:
    cue:
      template: |
        // By the time of rendering, the controller has put the objects in place of the references to them.
        let fetched = [if parameter.objects != _|_ for object in parameter.objects if object.kind != _|_ {object}]

        output: {
          if len(fetched) > 0 {fetched[0]}
        }

        outputs: {
          for i, object in fetched if i > 0 {"objects-\(i)": object}
        }

        errs: [if len(fetched) == 0 {"objects: there are none; only a deploy step delivers them, and a labelSelector must match"}]

        parameter: {
          // +usage=The objects to copy, each chosen by name or by labels
          objects?: [...{
            // +usage=The resource, such as deployment or configmaps
            resource?: string
            // +usage=Its API group
            group?: string
            // +usage=The object's name; by default the component's, unless labelSelector is set
            name?: string
            // +usage=Labels that the objects must have, in place of a name
            labelSelector?: [string]: string
            // +usage=The namespace to look in; by default the Application's
            namespace?: string
            // +usage=The cluster to look in; by default the hub cluster
            cluster?: string
            ...
          }]
          // +usage=URLs of files with manifests
          urls?: [...string]
        }
  status:
    customStatus: |
      if context.output.apiVersion == "apps/v1" && context.output.kind == "Deployment" {
        let wanted = context.output.spec.replicas
        let observed = *context.output.status.observedGeneration | 0
        let updated = *context.output.status.updatedReplicas | 0
        let ready = *context.output.status.readyReplicas | 0

        // While old pods remain, some of the ready ones may be old.
        let total = *context.output.status.replicas | 0
        let rolledOut = observed >= context.output.metadata.generation && updated == wanted && ready == wanted && total == wanted
        message: [if rolledOut && !(*context.workloads.ready | true) {(*context.workloads.message | "")}, "Ready:\(*context.output.status.readyReplicas | 0)/\(context.output.spec.replicas)"][0]
      }
      if !(context.output.apiVersion == "apps/v1" && context.output.kind == "Deployment") {message: (*context.workloads.message | "")}
    healthPolicy: |
      if context.output.apiVersion == "apps/v1" && context.output.kind == "Deployment" {
        let wanted = context.output.spec.replicas
        let observed = *context.output.status.observedGeneration | 0
        let updated = *context.output.status.updatedReplicas | 0
        let ready = *context.output.status.readyReplicas | 0

        // While old pods remain, some of the ready ones may be old.
        let total = *context.output.status.replicas | 0
        let rolledOut = observed >= context.output.metadata.generation && updated == wanted && ready == wanted && total == wanted
        isHealth: rolledOut && (*context.workloads.ready | true)
      }
      if !(context.output.apiVersion == "apps/v1" && context.output.kind == "Deployment") {isHealth: (*context.workloads.ready | true)}
  workload:
    type: autodetects.core.oam.dev
