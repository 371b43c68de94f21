apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  name: worker
  labels: {stand-in: "true"}
spec:
  # Admission adds the type.
  workload: {definition: {apiVersion: apps/v1, kind: Deployment}}
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "apps/v1"
          kind:       "Deployment"
          spec: {
            selector: matchLabels: "app.oam.dev/component": context.name
            template: metadata: labels: "app.oam.dev/component": context.name
            template: spec: containers: [{name: context.name, image: parameter.image}]
          }
        }
        parameter: image: string
---
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: raw}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic: {cue: {template: "output: parameter\nparameter: {...}"}}
---
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata: {name: suspend}
spec:
  schematic: {cue: {template: "import \"vela/builtin\"\nwait: builtin.#Suspend & {$params: {}}\nparameter: {}"}}
{{- range list "annotations" "command" "env" "hostalias" "labels" "scaler" "only-theirs" }}
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: {name: {{ . }}}
spec:
  # Mizzen's definition has no such field, so a merge of the two would show.
  status: {customStatus: 'message: "stand-in"'}
  schematic: {cue: {template: "patch: metadata: labels: {{ . | quote | replace "\"" "\\\"" }}: \"true\"\nparameter: {...}"}}
{{- end }}
