import (
	"encoding/json"
	"strings"
)

nocalhost: {
	type:        "trait"
	description: "Prepares the workload for development with Nocalhost: annotations with its settings, and a Service."
	labels:      _hiddenInUIs
	attributes:  _podTraitAttributes
}

template: {
	let languages = {go: "golang", java: "java", python: "python", node: "node", ruby: "ruby"}

	// The text depends on the order of the fields, which CUE versions choose differently. So it is joined from a list.
	let settings = [
		if parameter.gitUrl != _|_ {gitUrl: parameter.gitUrl},
		{image: [
			if languages[parameter.image] != _|_ {"nocalhost-docker.pkg.coding.net/nocalhost/dev-images/\(languages[parameter.image]):latest"},
			parameter.image,
		][0]},
		if parameter.storageClass != _|_ {storageClass: parameter.storageClass},
		if parameter.persistentVolumeDirs != _|_ {
			persistentVolumeDirs: [for dir in parameter.persistentVolumeDirs {path: dir.path, capacity: dir.capacity}]
		},
		{command: {run: parameter.command.run, debug: parameter.command.debug}},
		if parameter.debug != _|_ {debug: parameter.debug},
		{shell: parameter.shell},
		{workDir: parameter.workDir},
		{resources: {
			limits: {memory: parameter.resources.limits.memory, cpu: parameter.resources.limits.cpu}
			requests: {memory: parameter.resources.requests.memory, cpu: parameter.resources.requests.cpu}
		}},
		{hotReload: parameter.hotReload},
		{sync: {type: parameter.sync.type, filePattern: parameter.sync.filePattern, ignoreFilePattern: parameter.sync.ignoreFilePattern}},
		if parameter.env != _|_ {env: [for v in parameter.env {name: v.name, value: v.value}]},
		{portForward: [if parameter.portForward != _|_ {parameter.portForward}, ["\(parameter.port):\(parameter.port)"]][0]},
	]
	let dev = strings.Join([for setting in settings for k, v in setting {"\"\(k)\":\(json.Marshal(v))"}], ",")
	let quotedName = json.Marshal(context.name)

	patch: metadata: annotations: {
		"dev.nocalhost/application-name":      context.appName
		"dev.nocalhost/application-namespace": context.namespace
		"dev.nocalhost":                       #"{"name":\#(quotedName),"serviceType":\#(json.Marshal(parameter.serviceType)),"containers":[{"name":\#(quotedName),"dev":{\#(dev)}}]}"#
	}

	outputs: nocalhostService: {
		_serviceHead
		spec: {
			type:     "ClusterIP"
			selector: _podSelector
			ports: [{port: parameter.port, targetPort: parameter.port}]
		}
	}

	parameter: {
		// +usage=The port of the Service and of the container
		port: int
		// +usage=The development image, or a language for Nocalhost's own image
		image: "go" | "java" | "python" | "node" | "ruby" | string
		// +usage=The workload's kind, in lower case
		serviceType: *"deployment" | string
		// +usage=The repository of the source
		gitUrl?: string
		// +usage=The shell for terminals
		shell: *"bash" | string
		// +usage=The folder that the source is copied to
		workDir: *"/home/nocalhost-dev" | string
		// +usage=How to start the program
		command: {
			// +usage=To run it
			run: *["sh", "run.sh"] | [...string]
			// +usage=To debug it
			debug: *["sh", "debug.sh"] | [...string]
		}
		// +usage=Settings for the debugger
		debug?: {
			// +usage=The port that it listens on
			remoteDebugPort?: int
		}
		// +usage=Whether to restart the program when a file changes
		hotReload: *true | bool
		// +usage=How files are kept in step
		sync: {
			// +usage=The direction: send, or sendReceive for both
			type: *"send" | string
			// +usage=The files to copy
			filePattern: *["./"] | [...string]
			// +usage=The files to leave out
			ignoreFilePattern: *[".git", ".vscode", ".idea", ".gradle", "build"] | [...string]
		}
		// +usage=Environment variables for development
		env?: [...{
			// +usage=The variable's name
			name: string
			// +usage=Its value
			value: string
		}]
		// +usage=Ports to forward, as LOCAL:REMOTE; by default port
		portForward?: [...string]
		// +usage=Folders to keep between development containers
		persistentVolumeDirs?: [...{
			// +usage=The folder
			path: string
			// +usage=Its size, such as 1Gi
			capacity: string
		}]
		// +usage=The StorageClass for those folders
		storageClass?: string
		// +usage=CPU and memory of the development container
		resources: {
			// +usage=The most to use
			limits: {
				// +usage=Memory
				memory: *"2Gi" | string
				// +usage=CPU
				cpu: *"2" | string
			}
			// +usage=What to reserve
			requests: {
				// +usage=Memory
				memory: *"512Mi" | string
				// +usage=CPU
				cpu: *"0.5" | string
			}
		}
	}
}
