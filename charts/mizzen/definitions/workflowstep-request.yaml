# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: External Integration
    definition.oam.dev/description: Sends an HTTP request, and fails on a status of
      400 or more. Outputs find the body at response, decoded if it is JSON, and as
      text at responseBody.
  name: request
spec:
  schematic:
    cue:
      template: |
        import "encoding/json"

        import "vela/builtin"

        import "vela/http"

        req: http.#HTTPDo & {
          $params: {method: parameter.method, url: parameter.url}
          $params: request: {
            if parameter.header != _|_ {header: parameter.header}
            if parameter.body != _|_ {body: json.Marshal(parameter.body)}
            if parameter.headersFromSecret != _|_ {headersFromSecret: parameter.headersFromSecret}
            if parameter.ratelimiter != _|_ {ratelimiter: parameter.ratelimiter}
            if parameter.timeout != _|_ {timeout: parameter.timeout}
          }
        }

        let reply = req.$returns
        fail: {
          // The URL is left out, since it may hold a token.
          if reply != _|_ if reply.statusCode >= 400 if !parameter.ignoreErrors {
            // Once a Secret has been read, only a constant message is shown.
            builtin.#Fail & {
              $params: message: [
                if parameter.headersFromSecret != _|_ for _ in parameter.headersFromSecret {"The request was answered with a status of 400 or more"},
                "The \(parameter.method) request was answered with status \(reply.statusCode)",
              ][0]
            }
          }
        }

        response: [if json.Valid(reply.body) {json.Unmarshal(reply.body)}, reply.body][0]
        responseBody: reply.body

        parameter: {
          // +usage=Where to send it
          url: string
          // +usage=The method
          method: *"GET" | "POST" | "PUT" | "DELETE"
          // +usage=The body, which is sent as JSON
          body?: {...}
          // +usage=Headers by name
          header?: [string]: string
          // +usage=Headers whose values are in Secrets of the Application's namespace. Each replaces one of its name in header
          headersFromSecret?: [...{
            // +usage=The header's name
            header: string
            // +usage=The Secret's name
            secret: string
            // +usage=The key in it
            key: string
          }]
          // +usage=A limit on requests with this method and URL. One beyond it is not sent, and the step is tried again
          ratelimiter?: {
            // +usage=How many may be sent at once
            limit: int & >=1
            // +usage=The time after which one more may be sent, such as 1m
            period: =~"^([0-9]*\\.?[0-9]+(ns|us|µs|ms|s|m|h))+$"
          }
          // +usage=How long each HTTP request may take, such as 10s; by default 3s
          timeout?: =~"^([0-9]*\\.?[0-9]+(ns|us|µs|ms|s|m|h))+$"

          // +usage=Succeed whatever the status of the reply
          ignoreErrors: *false | bool
        }
