output: {
	apiVersion: "core.oam.dev/v1beta1"
	kind:       "Application"
	spec: {
		components: [{
			name: "greeter"
			type: "webservice"
			properties: {image: "example/greeter:2.0.0", ports: [{port: 8080, expose: true}]}
			traits: [{type: "scaler", properties: replicas: parameter.replicas}]
		}]
	}
}
