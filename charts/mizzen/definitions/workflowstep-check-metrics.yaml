# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Waits until a Prometheus query has met a condition
      for some time, and fails if it has not for too long.
  labels:
    custom.definition.oam.dev/catalog: Delivery
  name: check-metrics
spec:
  schematic:
    cue:
      template: |
        import "vela/builtin"

        import "vela/metrics"

        check: metrics.#PromCheck & {
          $params: {
            for field in ["query", "condition", "metricEndpoint", "duration", "failDuration"] if parameter[field] != _|_ {
              (field): parameter[field]
            }
          }
        }

        let verdict = check.$returns
        let explained = {if verdict.message != _|_ {message: verdict.message}}
        fail: {
          if verdict.failed != _|_ if verdict.failed {builtin.#Fail & {$params: explained}}
        }
        wait: builtin.#ConditionalWait & {$params: explained & {continue: verdict.result}}

        parameter: {
          // +usage=A PromQL query that gives one number
          query: string
          // +usage=What the number must satisfy, such as >=0.95
          condition: string
          // +usage=The address of Prometheus; by default http://prometheus-server.o11y-system.svc:9090
          metricEndpoint?: "http://prometheus-server.o11y-system.svc:9090" | string
          // +usage=How long the condition must hold
          duration?: *"5m" | string
          // +usage=How long it may be broken
          failDuration?: *"2m" | string
        }
