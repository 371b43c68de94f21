import "vela/builtin"

suspend: {
	type:        "workflow-step"
	description: "Holds the workflow until someone resumes it, or for a time."
	annotations: category: "Process Control"
}

template: {
	suspend: builtin.#Suspend & {$params: parameter}

	parameter: {
		// +usage=How long to hold it, such as 30s or 1h; by default until it is resumed
		duration?: string
		// +usage=What status shows meanwhile
		message?: string
	}
}
