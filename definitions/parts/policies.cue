_objectSelector: {
	// +usage=Names of the components, or object policies, that rendered the object
	componentNames?: [...string]
	// +usage=Types of components; this matches their main workloads only
	componentTypes?: [...string]
	// +usage=WORKLOAD for a component's main object, TRAIT for any other
	oamTypes?: [...string]
	// +usage=Types of the traits that rendered the object
	traitTypes?: [...string]
	// +usage=Kinds, such as Deployment
	resourceTypes?: [...string]
	// +usage=Names of objects
	resourceNames?: [...string]
}

_selectorParameter: {
	// +usage=The objects that the rule is for. Every field given must match, by any of its values
	selector: _objectSelector
}

_componentPatch: {
	// +usage=A pattern for the names of the components to change, where * stands for any text. If none matches, a component is added
	name?: string
	// +usage=Without a name, the type of the components to change; with one, their new type
	type?: string
	// +usage=Properties to merge in; a list replaces the one that was there
	properties?: {...}
	// +usage=Traits to change, add or remove
	traits?: [...{
		// +usage=The trait's type
		type: string
		// +usage=Properties to merge in
		properties?: {...}
		// +usage=Whether to remove the trait
		disable: *false | bool
	}]
}
