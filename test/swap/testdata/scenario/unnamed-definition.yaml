apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: unnamed-secret}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic:
    cue:
      template: |
        output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}
        outputs: login: {apiVersion: "v1", kind: "Secret", stringData: password: parameter.password}
        parameter: {text: string, password: string}
