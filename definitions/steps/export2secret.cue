import (
	"encoding/base64"
	"encoding/json"
	"vela/kube"
)

export2secret: {
	type:        "workflow-step"
	description: "Writes data, or a login for an image registry, into a Secret that the Application owns."
	annotations: category: "Resource Management"
}

template: {
	let forRegistry = parameter.kind == "docker-registry"

	secret: {
		data: {
			parameter.data
			if forRegistry if parameter.dockerRegistry != _|_ {
				let login = parameter.dockerRegistry
				".dockerconfigjson": json.Marshal({auths: (login.server): {
					username: login.username
					password: login.password
					auth:     base64.Encode(null, login.username+":"+login.password)
				}})
			}
		}
		apply: kube.#Apply & {
			$params: cluster: parameter.cluster
			$params: value: {
				apiVersion: "v1"
				kind:       "Secret"
				metadata: {name: parameter.secretName, namespace: _givenNamespace}
				if parameter.type != _|_ {type: parameter.type}
				if parameter.type == _|_ && forRegistry {type: "kubernetes.io/dockerconfigjson"}
				stringData: data
			}
		}
	}

	parameter: {
		// +usage=The Secret's name
		secretName: string
		// +usage=Its namespace; by default the Application's
		namespace?: string
		// +usage=Its type; by default the one that suits the kind
		type?: string
		// +usage=Its keys and values, as plain text
		data: {}
		// +usage=Whether it is for pulling images
		kind: *"generic" | "docker-registry"
		// +usage=The login, for the kind docker-registry
		dockerRegistry?: {
			// +usage=The user's name
			username: string
			// +usage=The password or token
			password: string
			// +usage=The registry's address
			server: *"https://index.docker.io/v1/" | string
		}
		_objectCluster
	}
}
