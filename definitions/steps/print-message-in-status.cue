import "vela/builtin"

"print-message-in-status": {
	type:        "workflow-step"
	description: "Shows a text as the step's message."
	annotations: category: "Process Control"
}

template: {
	msg: builtin.#Message & {$params: message: parameter.message}

	parameter: {
		// +usage=The text
		message: string
	}
}
