# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Runs the workload's pods under a ServiceAccount,
      which it can create and grant permissions.
  name: service-account
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  - jobs.batch
  schematic:
    cue:
      template: |
        patch: spec: template: spec: {
          // +patchStrategy=retainKeys
          serviceAccountName: parameter.name
        }

        outputs: {
          if parameter.create {
            "service-account": {
              apiVersion: "v1"
              kind:       "ServiceAccount"
              metadata: name: parameter.name
            }
          }
          if parameter.privileges != _|_
          for role in [
            {scope: "cluster", key: "cluster-role", kind: "ClusterRole", name: "\(context.namespace):\(parameter.name)"},
            {scope: "namespace", key: "role", kind: "Role", name: parameter.name},
          ]
          let granted = [for p in parameter.privileges if p.scope == role.scope {p}]
          if len(granted) > 0 {
            (role.key): {
              apiVersion: "rbac.authorization.k8s.io/v1"
              kind:       role.kind
              metadata: name: role.name
              rules: [for p in granted {
                for field, value in p if field != "scope" {(field): value}
              }]
            }
            "\(role.key)-binding": {
              apiVersion: "rbac.authorization.k8s.io/v1"
              kind:       "\(role.kind)Binding"
              metadata: name: role.name
              roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: role.kind, name: role.name}
              subjects: [{
                kind: "ServiceAccount"
                name: parameter.name
                if role.scope == "cluster" {namespace: context.namespace}
              }]
            }
          }
        }

        parameter: {
          // +usage=The ServiceAccount's name
          name: string
          // +usage=Whether to create it
          create: *false | bool
          // +usage=Permissions to grant it, through a Role and a ClusterRole
          privileges?: [...close({
            // +usage=Where the permission holds
            scope: *"namespace" | "cluster"
            // +usage=What it may do, such as get or list
            verbs: [...string]
            // +usage=The resources' API groups; "" is the core group
            apiGroups?: [...string]
            // +usage=The resources, such as pods
            resources?: [...string]
            // +usage=The objects' names, if not all
            resourceNames?: [...string]
            // +usage=Paths that are not resources, such as /metrics; only with the scope cluster
            nonResourceURLs?: [...string]
          })]
        }
