"garbage-collect": {
	type:        "policy"
	description: "Says when and how objects that the Application no longer wants are deleted."
}

template: parameter: {
	// +usage=How many revisions to keep beside the latest, in place of the controller's limit
	applicationRevisionLimit?: int
	// +usage=Whether objects of earlier revisions stay until the Application is deleted
	keepLegacyResource: *false | bool
	// +usage=Whether objects of earlier revisions are deleted after a failed run too
	continueOnFailure: *false | bool
	// +usage=Exceptions for some objects; the first rule that matches counts
	rules?: [...{
		_selectorParameter

		// +usage=When the object is deleted: once a revision drops it, only with the Application, or never
		strategy: *"onAppUpdate" | "onAppDelete" | "never"
		// +usage=orphan releases the object instead of deleting it; cascading deletes what it owns too, such as a Job's pods
		propagation?: "orphan" | "cascading"
	}]
}
