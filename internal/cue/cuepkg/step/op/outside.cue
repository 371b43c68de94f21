package op

import (
	"vela/email"
	"vela/http"
	"vela/metrics"
)

#HTTPDo: {
	#provider: "op"
	#do:       "do"
	http.#HTTPDo.$params
	response?: http.#Response
	...
}

#HTTPGet: #HTTPDo & {method: "GET"}
#HTTPPost: #HTTPDo & {method: "POST"}
#HTTPPut: #HTTPDo & {method: "PUT"}
#HTTPDelete: #HTTPDo & {method: "DELETE"}

#SendEmail: {
	#provider: "op"
	#do:       "send"
	email.#SendEmail.$params
	...
}

#PromCheck: {
	#provider: "op"
	#do:       "promCheck"
	metrics.#PromCheck.$params
	result?:  bool
	failed?:  bool
	message?: string
	...
}
