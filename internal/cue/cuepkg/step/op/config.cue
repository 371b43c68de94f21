package op

import stored "vela/config"

#CreateConfig: {
	#provider: "op"
	#do:       "create-config"
	stored.#CreateConfig.$params
	...
}

#ReadConfig: {
	#provider: "op"
	#do:       "read-config"
	stored.#ReadConfig.$params
	config?: {...}
	...
}

#ListConfig: {
	#provider: "op"
	#do:       "list-config"
	stored.#ListConfig.$params
	configs?: [...{...}]
	...
}

#DeleteConfig: {
	#provider: "op"
	#do:       "delete-config"
	stored.#DeleteConfig.$params
	...
}
