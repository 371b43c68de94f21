package email

// SendEmail hands one HTML message to an SMTP server.
#SendEmail: {
	#provider: "email"
	#do:       "send"
	$params: {
		from: {
			// Also the name to log in with.
			address:  string
			alias?:   string
			password: string
			host:     string
			port:     int
		}
		to: [...string]
		content: {
			subject: string
			body:    string
		}
	}
	...
}
