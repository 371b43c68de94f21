package builtin

// Steps only groups calls.
#Steps: {...}

// ConditionalWait ends this evaluation unless continue is true. The step then waits, and is evaluated again.
#ConditionalWait: {
	#provider: "builtin"
	#do:       "wait"
	$params: {continue: *false | bool, message?: string}
}

// Suspend holds the run until someone resumes it, or for a duration such as 10m.
#Suspend: {
	#provider: "builtin"
	#do:       "suspend"
	$params: {duration?: string, message?: string}
}

// Message sets the step's message. Fail ends the step for good, and Break the whole run.
#Message: {#provider: "builtin", #do: "message", $params: message?: string}
#Fail: {#provider: "builtin", #do: "fail", $params: message?: string}
#Break: {#provider: "builtin", #do: "break", $params: message?: string}

// DoVar reads or writes a variable of the run.
#DoVar: {
	#provider: "builtin"
	#do:       "var"
	$params: {method: *"Get" | "Put", path: string, value?: _}
	$returns?: value: _
}
