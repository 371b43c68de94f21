# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: External Integration
    definition.oam.dev/description: 'Posts JSON to a URL: the given data, or else
      the Application. It fails on a status of 400 or more.'
  name: webhook
spec:
  schematic:
    cue:
      template: |
        import "encoding/base64"

        import "encoding/json"

        import "strings"

        import "vela/builtin"

        import "vela/http"

        import "vela/kube"

        address: {
          let given = parameter.url
          read: {
            if given.secretRef != _|_ {
              kube.#Read & {$params: value: {apiVersion: "v1", kind: "Secret", metadata: {name: given.secretRef.name, namespace: context.namespace}}}
            }
          }
          await: {
            if read.$returns != _|_ if read.$returns.value.data[given.secretRef.key] == _|_ {
              // Once a Secret has been read, only a constant message is shown.
              builtin.#ConditionalWait & {
                $params: message: [
                  if read.$returns.err != _|_ {"Waiting for Secret \(given.secretRef.name)"},
                  "Waiting for the Secret to have the key that secretRef names",
                ][0]
              }
            }
          }
          if given.secretRef == _|_ {text: given.value}
          if given.secretRef != _|_ {text: "\(base64.Decode(null, read.$returns.value.data[given.secretRef.key]))"}
          text: string
        }

        data: {
          read: {
            if parameter.data == _|_ {
              kube.#Read & {
                $params: value: {apiVersion: "core.oam.dev/v1beta1", kind: "Application", metadata: {name: context.name, namespace: context.namespace}}
              }
            }
          }
          if parameter.data != _|_ {value: json.Marshal(parameter.data)}
          if parameter.data == _|_ {value: json.Marshal(read.$returns.value)}
        }

        webhook: req: http.#HTTPDo & {
          $params: {method: "POST", url: strings.TrimSpace(address.text)}
          $params: request: {header: "Content-Type": "application/json", body: data.value}
          $params: request: {
            if parameter.timeout != _|_ {timeout: parameter.timeout}
          }
        }

        report: {
          if webhook.req.$returns != _|_ if webhook.req.$returns.statusCode >= 400 {
            [if parameter.ignoreErrors {builtin.#Message}, builtin.#Fail][0] & {
              // Once a Secret has been read, only a constant message is shown.
              $params: message: [
                if parameter.url.secretRef == _|_ {"The receiver answered with status \(webhook.req.$returns.statusCode)"},
                "The receiver answered with a status of 400 or more",
              ][0]
            }
          }
        }

        parameter: {
          // +usage=Where to post, as value or secretRef
          url: close({
            // +usage=The text itself
            value: string
          }) | close({
            // +usage=A Secret in the Application's namespace that holds it
            secretRef: {
              // +usage=The Secret's name
              name: string
              // +usage=The key in it
              key: string
            }
          })
          // +usage=What to post; by default the Application, with its status
          data?: {...}
          // +usage=How long each HTTP request may take, such as 10s; by default 3s
          timeout?: =~"^([0-9]*\\.?[0-9]+(ns|us|µs|ms|s|m|h))+$"

          // +usage=Succeed whatever the status of the reply, and only report it
          ignoreErrors: *false | bool
        }
