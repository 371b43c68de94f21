package http

#Response: {
	statusCode: int
	body:       string
	header?: [string]: [...string]
	trailer?: [string]: [...string]
	...
}

// HTTPDo sends one request. No status code is a failure.
#HTTPDo: {
	#provider: "http"
	#do:       "do"
	$params: {
		method: *"GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE" | "OPTIONS"
		url:    string
		request?: {
			// For the whole exchange; 3s if left out.
			timeout?: string
			body?:    string
			header?: [string]:  string
			trailer?: [string]: string
			// Headers whose values are in Secrets of the Application's namespace.
			headersFromSecret?: [...{header: string, secret: string, key: string}]
			// Lets limit requests through at once, and one more after each period.
			ratelimiter?: {limit: int, period: string}
			...
		}
		// A Secret with ca.crt, or client.crt and client.key, or all three.
		tls_config?: {
			secret:     string
			namespace?: string
		}
	}
	$returns?: #Response
	...
}

#HTTPGet: #HTTPDo & {$params: method: "GET"}
#HTTPPost: #HTTPDo & {$params: method: "POST"}
#HTTPPut: #HTTPDo & {$params: method: "PUT"}
#HTTPDelete: #HTTPDo & {$params: method: "DELETE"}
