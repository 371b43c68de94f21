package base64

// Encode gives the standard, padded encoding of a text.
#Encode: {
	#provider: "base64"
	#do:       "encode"
	$params:   string
	$returns?: string
}

// Decode gives the text that Encode was given.
#Decode: {
	#provider: "base64"
	#do:       "decode"
	$params:   string
	$returns?: string
}
