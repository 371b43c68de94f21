# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Guards releases with a deadline, automatic rollback,
      and confirmation before data is deleted.
  name: release
spec:
  schematic:
    cue:
      template: |
        // Mizzen never renders this. vela-core does not know the policy, and fails an Application whose policy makes no object.
        output: {
          apiVersion: "v1"
          kind:       "ConfigMap"
          metadata: name: "\(context.appName)-release-policy"
          data: note:     "The release policy has no effect under this controller."
        }

        parameter: {
          // +usage=How long a run may take before it fails, such as 10m
          deadline?: string
          // +usage=Whether a failed run puts the last good revision back
          rollback: *false | bool
          // +usage=Whether a PersistentVolumeClaim or Namespace is deleted only after someone confirms it
          deletionProtection: *false | bool
        }
