output: {
	apiVersion: "core.oam.dev/v1beta1"
	kind:       "Application"
	spec: {
		components: [{
			name: "greeter"
			type: "webservice"
			properties: {image: "example/greeter:1.0.0", ports: [{port: 8080, expose: true}]}
			traits: [{type: "scaler", properties: replicas: parameter.replicas}]
		}, {
			name: "kinds"
			type: "k8s-objects"
			properties: objects: [{
				apiVersion: "apiextensions.k8s.io/v1"
				kind:       "CustomResourceDefinition"
				metadata: name: "cards.greeter.example.com"
				spec: {
					group: "greeter.example.com"
					scope: "Namespaced"
					names: {kind: "Card", plural: "cards"}
					versions: [{name: "v1", served: true, storage: true, schema: openAPIV3Schema: type: "object"}]
				}
			}]
		}]
	}
}
