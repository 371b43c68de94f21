package v1beta1

import (
	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/unknown"
)

// CommonSpec is what the specs of component, trait, policy and step definitions share.
type CommonSpec struct {
	// Restrictions are read from the live definition, so changing them makes no revision.
	// +kubebuilder:pruning:PreserveUnknownFields
	Restrictions *Restrictions `json:"restrictions,omitempty"`
	// Crate is not supported. It is stored so that it can be refused.
	Crate string `json:"crate,omitempty"`
	// Module is the earlier name of Crate.
	Module string `json:"module,omitempty"`
	// APIVersion goes with Crate.
	APIVersion string `json:"apiVersion,omitempty"`

	Unknown unknown.Fields `json:"-"`
}

// Inheritance relates a component or trait definition to others.
type Inheritance struct {
	// Extends is not supported. It is stored so that it can be refused.
	Extends string `json:"extends,omitempty"`
	// Abstract keeps Applications from using the definition.
	Abstract bool `json:"abstract,omitempty"`
}

// DefinitionStatus is the state of a component, trait, policy or step definition.
type DefinitionStatus struct {
	Conditions Conditions `json:"conditions,omitempty"`
	// ConfigMapRef names the ConfigMap that holds the schema of the parameters.
	ConfigMapRef   string             `json:"configMapRef,omitempty"`
	LatestRevision *RevisionReference `json:"latestRevision,omitempty"`
}

// DefinitionReference names an API resource, as in deployments.apps.
type DefinitionReference struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// StatusSnippets holds CUE that judges live objects.
type StatusSnippets struct {
	// CustomStatus sets "message".
	CustomStatus string `json:"customStatus,omitempty"`
	// HealthPolicy sets "isHealth".
	HealthPolicy string `json:"healthPolicy,omitempty"`
	// Details sets any fields, which are shown in the Application's status.
	Details string `json:"details,omitempty"`
}

// Schematic says how a definition is rendered.
type Schematic struct {
	CUE       *CUESchematic       `json:"cue,omitempty"`
	Terraform *TerraformSchematic `json:"terraform,omitempty"`
}

// CUESchematic is a CUE template.
type CUESchematic struct {
	Template string `json:"template"`
}

// TerraformSchematic makes a component into a Configuration for the Terraform controller.
type TerraformSchematic struct {
	// Configuration is the module's text, or its address when the type is remote.
	Configuration string `json:"configuration"`
	// +kubebuilder:default=hcl
	// +kubebuilder:validation:Enum=hcl;json;remote
	Type string `json:"type,omitempty"`
	// Path is the module's folder in a remote repository.
	Path                       string                     `json:"path,omitempty"`
	WriteConnectionSecretToRef *ConnectionSecretReference `json:"writeConnectionSecretToRef,omitempty"`
	ProviderRef                *ProviderReference         `json:"providerRef,omitempty"`
	// +kubebuilder:default=true
	DeleteResource                *bool                   `json:"deleteResource,omitempty"`
	CustomRegion                  string                  `json:"customRegion,omitempty"`
	GitCredentialsSecretReference *corev1.SecretReference `json:"gitCredentialsSecretReference,omitempty"`
}

// ConnectionSecretReference names the Secret that receives a module's outputs.
type ConnectionSecretReference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// ProviderReference names a Terraform Provider object.
type ProviderReference struct {
	Name string `json:"name"`
	// +kubebuilder:default=default
	Namespace string `json:"namespace,omitempty"`
}
