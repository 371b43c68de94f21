# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Adds a container that runs before the others,
      and a scratch volume that it shares with the main container.
  name: init-container
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  - jobs.batch
  podDisruptive: true
  schematic:
    cue:
      template: |
        patch: spec: template: spec: {
          // +patchKey=name
          initContainers: [{
            name:            parameter.name
            image:           parameter.image
            imagePullPolicy: parameter.imagePullPolicy
            if parameter.cmd != _|_ {command: parameter.cmd}
            if parameter.env != _|_ {env: parameter.env}
            if parameter.args != _|_ {args: parameter.args}
            volumeMounts: [{name: parameter.mountName, mountPath: parameter.initMountPath}, for m in parameter.extraVolumeMounts {m}]
          }]
          // +patchKey=name
          containers: [{
            name: [
              if context.output.spec.template.spec.containers != _|_ for c in context.output.spec.template.spec.containers if c.name == context.name {c.name},
              if context.output.spec.template.spec.containers[0].name != _|_ {context.output.spec.template.spec.containers[0].name},
              context.name,
            ][0]
            // +patchKey=mountPath
            volumeMounts: [{name: parameter.mountName, mountPath: parameter.appMountPath}]
          }]
          // A key that is still a default would not merge, so the name is settled as text.
          // +patchKey=name
          volumes: [{name: "\(parameter.mountName)", emptyDir: {}}]
        }

        parameter: {
          // +usage=The container's name
          name: string
          // +usage=The container image, with its tag or digest
          // +short=i
          image: string
          // +usage=The command to run, in place of the image's entry point
          cmd?: [...string]
          // +usage=Environment variables
          env?: [...{
            // +usage=The variable's name
            name: string
            // +usage=Its value, as plain text
            value?: string
            // +usage=Where to read its value, in place of plain text
            valueFrom?: {
              // +usage=An entry of a Secret in the pod's namespace
              secretKeyRef?: {
                // +usage=The object's name
                name: string
                // +usage=The entry's key
                key: string
              }
              // +usage=An entry of a ConfigMap in the pod's namespace
              configMapKeyRef?: {
                // +usage=The object's name
                name: string
                // +usage=The entry's key
                key: string
              }

            }
          }]
          // +usage=Arguments to the command
          args?: [...string]

          // +usage=When to pull the image
          imagePullPolicy: *"IfNotPresent" | "Always" | "Never"
          // +usage=The name of the shared volume
          mountName: *"workdir" | string
          // +usage=Where this container mounts the shared volume
          initMountPath: string
          // +usage=Where the main container mounts it
          appMountPath: string
          // +usage=Other volumes of the pod to mount in this container
          extraVolumeMounts: [...{
            // +usage=The volume's name
            name: string
            // +usage=Where to mount it
            mountPath: string
          }]
        }
