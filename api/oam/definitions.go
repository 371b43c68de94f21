package oam

// Annotations that configure a definition.
const (
	// AnnotationRevisionName names a definition's revision: the value X gives <name>-vX.
	AnnotationRevisionName = "definitionrevision.oam.dev/name"
	// AnnotationDefinitionControllerVersion does for a definition what AnnotationControllerVersion does.
	AnnotationDefinitionControllerVersion = "definition.oam.dev/controller-version-require"
	// AnnotationRestrictNamespaces stands in for spec.restrictions.namespaces, with commas.
	AnnotationRestrictNamespaces = "definition.oam.dev/restrict-namespaces"
	// AnnotationRequireRoles is a restriction that Mizzen cannot enforce, so nobody may use such a definition.
	AnnotationRequireRoles = "definition.oam.dev/require-roles"
)

// AnnotationQuotaExempt set to "true" on a Namespace lifts the quotas of all definitions there.
const AnnotationQuotaExempt = "definition.oam.dev/quota-exempt"

// Labels on a DefinitionRevision, valued with the definition's name.
const (
	LabelComponentDefinition    = "componentdefinition.oam.dev/name"
	LabelTraitDefinition        = "trait.oam.dev/name"
	LabelPolicyDefinition       = "policydefinition.oam.dev/name"
	LabelWorkflowStepDefinition = "workflowstepdefinition.oam.dev/name"
)

// Keys of the ConfigMaps that hold the schema of a definition's parameters.
const (
	// LabelDefinition has the value DefinitionSchema on each of them.
	LabelDefinition  = "definition.oam.dev"
	DefinitionSchema = "schema"
	// LabelDefinitionName names the definition or the revision.
	LabelDefinitionName        = "definition.oam.dev/name"
	AnnotationAppliedWorkloads = "definition.oam.dev/appliedWorkloads"
	// AnnotationCopiedLabels lists the labels that came from the definition, so that they can go when they go there.
	AnnotationCopiedLabels = "mizzen.dev/copied-labels"
	SchemaKey              = "openapi-v3-json-schema"
)
