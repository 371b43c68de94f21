package op

import "vela/kube"

#Apply: {
	#provider: "op"
	#do:       "apply"
	kube.#Apply.$params
	...
}

#ApplyInParallel: {
	#provider: "op"
	#do:       "apply-in-parallel"
	kube.#ApplyInParallel.$params
	...
}

#Patch: {
	#provider: "op"
	#do:       "patch"
	kube.#Patch.$params
	result?: {...}
	...
}

#Read: {
	#provider: "op"
	#do:       "read"
	kube.#Read.$params
	err?: string
	...
}

#List: {
	#provider: "op"
	#do:       "list"
	kube.#List.$params
	list?: {...}
	err?: string
	...
}

#Delete: {
	#provider: "op"
	#do:       "delete"
	kube.#Delete.$params
	err?: string
	...
}
