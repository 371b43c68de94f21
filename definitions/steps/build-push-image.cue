import (
	"strings"
	"vela/builtin"
	"vela/kube"
	"vela/util"
)

"build-push-image": {
	type:        "workflow-step"
	description: "Builds an image with kaniko in a pod, pushes it, and waits for that."
	annotations: category: "CI Integration"
}

template: {
	let pod = {name: "\(context.name)-\(context.stepSessionID)-kaniko", namespace: context.namespace}
	let registryLogin = parameter.credentials.image
	let gitLogin = parameter.credentials.git

	url: value: [
		if parameter.context.git != _|_ {"git://\(strings.TrimPrefix(parameter.context.git, "git://"))#refs/heads/\(parameter.context.branch)"},
		parameter.context,
	][0]

	let flags = [
		["dockerfile", parameter.dockerfile],
		["context", url.value],
		["destination", parameter.image],
		["verbosity", parameter.verbosity],
		if parameter.platform != _|_ {["customPlatform", parameter.platform]},
		if parameter.buildArgs != _|_ for pair in parameter.buildArgs {["build-arg", pair]},
	]

	kaniko: kube.#Apply & {
		$params: value: {apiVersion: "v1", kind: "Pod", metadata: pod}
		$params: value: spec: {
			restartPolicy: "Never"
			containers: [{
				name:  "kaniko"
				image: parameter.kanikoExecutor
				args: [for flag in flags {"--\(flag[0])=\(flag[1])"}]
				if gitLogin != _|_ {env: [{name: "GIT_TOKEN", valueFrom: secretKeyRef: {name: gitLogin.name, key: gitLogin.key}}]}
				if registryLogin != _|_ {volumeMounts: [{name: registryLogin.name, mountPath: "/kaniko/.docker/"}]}
			}]
			if registryLogin != _|_ {
				volumes: [{
					name: registryLogin.name
					secret: {secretName: registryLogin.name, defaultMode: 0o644, items: [{key: registryLogin.key, path: "config.json"}]}
				}]
			}
		}
	}

	log: util.#Log & {$params: source: resources: [pod]}

	read: kube.#Read & {$params: value: {apiVersion: "v1", kind: "Pod", metadata: pod}}

	let phase = [if read.$returns.value.status.phase != _|_ {read.$returns.value.status.phase}, "Pending"][0]
	fail: {
		if phase == "Failed" {builtin.#Fail & {$params: message: "The build failed; see the log of pod \(pod.name)"}}
	}
	wait: builtin.#ConditionalWait & {$params: {continue: phase == "Succeeded", message: "Pod \(pod.name) is \(phase)"}}

	parameter: {
		// +usage=The image to push, with its registry and tag
		image: string
		// +usage=The source: a context as kaniko takes it, or git and branch
		context: close({
			// +usage=The repository, such as github.com/acme/shop
			git: string
			// +usage=The branch
			branch: *"master" | string
		}) | string
		// +usage=The Dockerfile's path in the source
		dockerfile: *"./Dockerfile" | string
		// +usage=The platform to build for, such as linux/arm64
		platform?: string
		// +usage=Build arguments, each as NAME=value
		buildArgs?: [...string]
		// +usage=Secrets in the Application's namespace
		credentials?: {
			// +usage=The one with a token for Git
			git?: {
				// +usage=Its name
				name: string
				// +usage=The key in it
				key: string
			}
			// +usage=The one with a Docker configuration for the registry
			image?: {
				// +usage=Its name
				name: string
				// +usage=The key in it
				key: *".dockerconfigjson" | string
			}
		}
		// +usage=The image of kaniko
		kanikoExecutor: *"oamdev/kaniko-executor:v1.9.1" | string
		// +usage=How much kaniko logs
		verbosity: *"info" | "panic" | "fatal" | "error" | "warn" | "debug" | "trace"
	}
}
