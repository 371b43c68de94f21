# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Terraform
    definition.oam.dev/description: Turns a database's connection Secret into the
      variables url, username and password. Outputs find them at env.
  name: generate-jdbc-connection
spec:
  schematic:
    cue:
      template: |
        import "encoding/base64"

        import "vela/builtin"

        import "vela/kube"

        let keys = {dbHost: "DB_HOST", dbPort: "DB_PORT", dbName: "DB_NAME", username: "DB_USER", password: "DB_PASSWORD"}

        output: kube.#Read & {
          $params: value: {
            apiVersion: "v1"
            kind:       "Secret"
            metadata: name: parameter.name
            metadata: namespace: [if parameter.namespace != _|_ {parameter.namespace}, "default"][0]
          }
        }

        let stored = output.$returns.value.data
        let absent = [for key in keys if stored[key] == _|_ {key}]
        wait: builtin.#ConditionalWait & {
          $params: {continue: len(absent) == 0, message: "Waiting for the Secret to have DB_HOST, DB_PORT, DB_NAME, DB_USER and DB_PASSWORD"}
        }

        let text = {for field, key in keys if stored[key] != _|_ {(field): "\(base64.Decode(null, stored[key]))"}}

        // Each part on its own, for outputs such as dbHost.$returns.str.
        for field, decoded in text {(field): $returns: str: decoded}

        env: [
          {name: "url", value: "jdbc://\(text.dbHost):\(text.dbPort)/\(text.dbName)?characterEncoding=utf8&useSSL=false"},
          for field in ["username", "password"] {name: field, value: text[field]},
        ]

        parameter: {
          // +usage=The Secret, which has DB_HOST, DB_PORT, DB_NAME, DB_USER and DB_PASSWORD
          name: string
          // +usage=Its namespace; by default the one named default
          namespace?: string
        }
