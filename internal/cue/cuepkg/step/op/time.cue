package op

import "vela/time"

#DateToTimestamp: {
	#provider: "op"
	#do:       "timestamp"
	time.#DateToTimestamp.$params
	timestamp?: int64
	...
}

#TimestampToDate: {
	#provider: "op"
	#do:       "date"
	time.#TimestampToDate.$params
	date?: string
	...
}
