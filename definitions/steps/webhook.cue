import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"vela/builtin"
	"vela/http"
	"vela/kube"
)

webhook: {
	type:        "workflow-step"
	description: "Posts JSON to a URL: the given data, or else the Application. It fails on a status of 400 or more."
	annotations: category: "External Integration"
}

template: {
	address: {
		let given = parameter.url
		_lookUpText
	}

	data: {
		read: {
			if parameter.data == _|_ {
				kube.#Read & {
					$params: value: {apiVersion: "core.oam.dev/v1beta1", kind: "Application", metadata: {name: context.name, namespace: context.namespace}}
				}
			}
		}
		if parameter.data != _|_ {value: json.Marshal(parameter.data)}
		if parameter.data == _|_ {value: json.Marshal(read.$returns.value)}
	}

	webhook: req: http.#HTTPDo & {
		$params: {method: "POST", url: strings.TrimSpace(address.text)}
		$params: request: {header: "Content-Type": "application/json", body: data.value}
		$params: request: _httpTimeout
	}

	report: {
		if webhook.req.$returns != _|_ if webhook.req.$returns.statusCode >= 400 {
			[if parameter.ignoreErrors {builtin.#Message}, builtin.#Fail][0] & {
				// Once a Secret has been read, only a constant message is shown.
				$params: message: [
					if parameter.url.secretRef == _|_ {"The receiver answered with status \(webhook.req.$returns.statusCode)"},
					"The receiver answered with a status of 400 or more",
				][0]
			}
		}
	}

	parameter: {
		// +usage=Where to post, as value or secretRef
		url: _textOrSecret
		// +usage=What to post; by default the Application, with its status
		data?: {...}
		_httpTimeoutParameter

		// +usage=Succeed whatever the status of the reply, and only report it
		ignoreErrors: *false | bool
	}
}
