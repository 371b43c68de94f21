# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Terraform
    definition.oam.dev/description: Stores a cloud's credentials with the config template
      terraform-<type>, and waits until the Provider that it makes is ready.
  name: apply-terraform-provider
spec:
  schematic:
    cue:
      template: |
        import "strings"

        import "vela/builtin"

        import "vela/config"

        import "vela/kube"

        // For each cloud, the property of its config template that each parameter becomes.
        let properties = {
          alibaba: {accessKey: "ALICLOUD_ACCESS_KEY", secretKey: "ALICLOUD_SECRET_KEY", region: "ALICLOUD_REGION"}
          aws: {accessKey: "AWS_ACCESS_KEY_ID", secretKey: "AWS_SECRET_ACCESS_KEY", region: "AWS_DEFAULT_REGION", token: "AWS_SESSION_TOKEN"}
          azure: {clientID: "ARM_CLIENT_ID", clientSecret: "ARM_CLIENT_SECRET", subscriptionID: "ARM_SUBSCRIPTION_ID", tenantID: "ARM_TENANT_ID"}
          baidu: {accessKey: "BAIDUCLOUD_ACCESS_KEY", secretKey: "BAIDUCLOUD_SECRET_KEY", region: "BAIDUCLOUD_REGION"}
          ec: {apiKey: "EC_API_KEY"}
          gcp: {credentials: "GOOGLE_CREDENTIALS", region: "GOOGLE_REGION", project: "GOOGLE_PROJECT"}
          tencent: {secretID: "TENCENTCLOUD_SECRET_ID", secretKey: "TENCENTCLOUD_SECRET_KEY", region: "TENCENTCLOUD_REGION"}
          ucloud: {publicKey: "UCLOUD_PUBLIC_KEY", privateKey: "UCLOUD_PRIVATE_KEY", projectID: "UCLOUD_PROJECT_ID", region: "UCLOUD_REGION"}
        }
        let wanted = properties[parameter.type]
        let given = {if parameter.type == "aws" {token: *"" | string}, if parameter.type == "ec" {apiKey: *"" | string}} & parameter
        let absent = [for field, _ in wanted if given[field] == _|_ {field}]
        let provider = [if parameter.name != _|_ {parameter.name}, "\(parameter.type)-provider"][0]

        fail: {
          if len(absent) > 0 {builtin.#Fail & {$params: message: "The type \(parameter.type) needs \(strings.Join(absent, ", "))"}}
        }

        cfg: config.#CreateConfig & {
          $params: {
            name:      "\(context.name)-\(context.stepName)"
            namespace: context.namespace
            template:  "terraform-\(parameter.type)"
            config: name: provider
            config: {for field, property in wanted if given[field] != _|_ {(property): given[field]}}
          }
        }

        read: kube.#Read & {
          $params: value: {apiVersion: "terraform.core.oam.dev/v1beta1", kind: "Provider", metadata: {name: provider, namespace: context.namespace}}
        }

        check: builtin.#ConditionalWait & {
          $params: {
            if read.$returns.value.status.state != _|_ {continue: read.$returns.value.status.state == "ready"}
            message: "Waiting for the Provider to be ready"
          }
        }

        parameter: {
          // +usage=The cloud
          type: "alibaba" | "aws" | "azure" | "baidu" | "ec" | "gcp" | "tencent" | "ucloud"
          // +usage=The Provider's name; by default <type>-provider
          name?: string
          // +usage=Needed for all but azure and ec
          region?: string
          // +usage=Needed for alibaba, aws and baidu
          accessKey?: string
          // +usage=Needed for alibaba, aws, baidu and tencent
          secretKey?: string
          // +usage=A session token, for aws
          token?: string
          // +usage=Needed for azure
          subscriptionID?: string
          // +usage=Needed for azure
          tenantID?: string
          // +usage=Needed for azure
          clientID?: string
          // +usage=Needed for azure
          clientSecret?: string
          // +usage=For ec
          apiKey?: string
          // +usage=Needed for gcp
          credentials?: string
          // +usage=Needed for gcp
          project?: string
          // +usage=Needed for tencent
          secretID?: string
          // +usage=Needed for ucloud
          publicKey?: string
          // +usage=Needed for ucloud
          privateKey?: string
          // +usage=Needed for ucloud
          projectID?: string
        }
