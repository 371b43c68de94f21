package http

// Do sends one request. No status code is a failure.
#Do: {
	#provider: "http"
	#do:       "do"
	$params: {
		method: *"GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE" | "OPTIONS"
		url:    string
		request?: {
			body?: string
			header?: [string]:  string | [...string]
			trailer?: [string]: string | [...string]
			...
		}
	}
	$returns?: {
		statusCode: int
		body:       string
		header: [string]: [...string]
		trailer: [string]: [...string]
	}
}

#Get: #Do & {$params: method: "GET"}
#Post: #Do & {$params: method: "POST"}
#Put: #Do & {$params: method: "PUT"}
#Patch: #Do & {$params: method: "PATCH"}
#Delete: #Do & {$params: method: "DELETE"}
