# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Resource Management
    definition.oam.dev/description: Writes data, or a login for an image registry,
      into a Secret that the Application owns.
  name: export2secret
spec:
  schematic:
    cue:
      template: |
        import "encoding/base64"

        import "encoding/json"

        import "vela/kube"

        let forRegistry = parameter.kind == "docker-registry"

        secret: {
          data: {
            parameter.data
            if forRegistry if parameter.dockerRegistry != _|_ {
              let login = parameter.dockerRegistry
              ".dockerconfigjson": json.Marshal({auths: (login.server): {
                username: login.username
                password: login.password
                auth:     base64.Encode(null, login.username+":"+login.password)
              }})
            }
          }
          apply: kube.#Apply & {
            $params: cluster: parameter.cluster
            $params: value: {
              apiVersion: "v1"
              kind:       "Secret"
              metadata: {name: parameter.secretName, namespace: [if parameter.namespace != _|_ {parameter.namespace}, context.namespace][0]}
              if parameter.type != _|_ {type: parameter.type}
              if parameter.type == _|_ && forRegistry {type: "kubernetes.io/dockerconfigjson"}
              stringData: data
            }
          }
        }

        parameter: {
          // +usage=The Secret's name
          secretName: string
          // +usage=Its namespace; by default the Application's
          namespace?: string
          // +usage=Its type; by default the one that suits the kind
          type?: string
          // +usage=Its keys and values, as plain text
          data: {}
          // +usage=Whether it is for pulling images
          kind: *"generic" | "docker-registry"
          // +usage=The login, for the kind docker-registry
          dockerRegistry?: {
            // +usage=The user's name
            username: string
            // +usage=The password or token
            password: string
            // +usage=The registry's address
            server: *"https://index.docker.io/v1/" | string
          }
          // +usage=The cluster; by default the control plane
          cluster: *"" | string
        }
