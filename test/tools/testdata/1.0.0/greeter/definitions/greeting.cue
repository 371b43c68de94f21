greeting: type: "component"
greeting: attributes: workload: type: "autodetects.core.oam.dev"
template: {
	output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}
	parameter: text: string
}
