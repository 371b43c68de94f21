package ql

import "vela/kube"

#Read: {
	#provider: "ql"
	#do:       "read"
	kube.#Read.$params
	err?: string
	...
}

#List: {
	#provider: "ql"
	#do:       "list"
	kube.#List.$params
	list?: {...}
	err?: string
	...
}
