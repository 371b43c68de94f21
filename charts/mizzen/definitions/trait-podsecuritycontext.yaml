# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets the user, groups and security profiles of
      the workload's pods.
  name: podsecuritycontext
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
        patch: spec: template: spec: securityContext: {
          runAsNonRoot: parameter.runAsNonRoot
          if parameter.runAsUser != _|_ {runAsUser: parameter.runAsUser}
          if parameter.runAsGroup != _|_ {runAsGroup: parameter.runAsGroup}
          if parameter.fsGroup != _|_ {fsGroup: parameter.fsGroup}
          if parameter.seccompProfile != _|_ {seccompProfile: parameter.seccompProfile}
          if parameter.appArmorProfile != _|_ {appArmorProfile: parameter.appArmorProfile}
        }

        parameter: {
          // +usage=Whether to refuse to start a container as root
          runAsNonRoot: *true | bool
          // +usage=The user ID to run as, in place of the image's
          runAsUser?: int
          // +usage=The group ID to run as, in place of the image's
          runAsGroup?: int

          // +usage=The group ID that owns the pod's volumes
          fsGroup?: int
          // +usage=The seccomp profile, which filters system calls
          seccompProfile?: {
            // +usage=The container runtime's profile, none, or one that is on the node
            type: "RuntimeDefault" | "Unconfined" | "Localhost"
            // +usage=The profile on the node, for the type Localhost
            localhostProfile?: string
          }
          // +usage=The AppArmor profile
          appArmorProfile?: {
            // +usage=The container runtime's profile, none, or one that is on the node
            type: "RuntimeDefault" | "Unconfined" | "Localhost"
            // +usage=The profile on the node, for the type Localhost
            localhostProfile?: string
          }
        }
