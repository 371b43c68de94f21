import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

configmap: {
	type:        "trait"
	description: "Mounts ConfigMaps in the workload's first container, and creates those that have data. Use storage."
	labels:      _deprecated
	attributes:  _anyWorkloadAttributes
}

template: {
	// A ConfigMap's name may be too long for a volume or a label, and may have dots. A hash keeps such names apart.
	let entries = [for v in parameter.volumes {
		given: v
		let hash = strings.SliceRunes(hex.Encode(sha256.Sum256(v.name)), 0, 16)
		volume: "volume-" + [if len(v.name) <= 56 && !strings.Contains(v.name, ".") {v.name}, hash][0]
		key: [if len(v.name) <= 63 {v.name}, hash][0]
	}]

	patch: _patchOfPods

	outputs: {
		for e in entries if e.given.data != _|_ {
			(e.key): {apiVersion: "v1", kind: "ConfigMap", metadata: name: e.given.name, data: e.given.data}
		}
	}

	let pod = _existingPodSpec
	errs: [if pod.containers == _|_ {"the workload has no pod template to mount a ConfigMap in"}]

	parameter: {
		// +usage=The ConfigMaps. Entries with the same name mount one in several places
		volumes: [...{
			// +usage=The ConfigMap's name
			name: string
			_mountPathParameter

			// +usage=Whether the mount is marked read-only
			readOnly: *false | bool
			// +usage=Its entries; without them, it must exist already
			data?: [string]: string
		}]
	}
}

_podPatch: {
	// +patchKey=name
	volumes: [
		for i, e in entries
		if len([for j, earlier in entries if j < i if earlier.volume == e.volume {j}]) == 0 {
			name: e.volume
			configMap: name: e.given.name
		},
	]
	containers: [{
		// +patchKey=mountPath
		volumeMounts: [for e in entries {name: e.volume, mountPath: e.given.mountPath, readOnly: e.given.readOnly}]
	}, ...]
}
