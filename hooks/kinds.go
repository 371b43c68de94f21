package hooks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

// installCRDs is the fix for whatever is wrong with a CRD. Helm installs a chart's CRDs once and never upgrades them.
const installCRDs = "run kubectl apply --server-side --force-conflicts -f charts/mizzen/crds from this version " +
	"(helm upgrade leaves CRDs as they are)"

// kind is a kind that the Application controller reads or writes.
type kind struct {
	name, plural string
	// version is empty for v1beta1.
	version string
	// fields must survive being stored. A path steps through lists and maps, and ends in * if arbitrary content must be kept
	// there.
	fields []string
	// writesStatus says that the status subresource is used.
	writesStatus bool
}

func (k kind) crdName() string { return k.plural + "." + v1beta1.GroupVersion.Group }

var (
	applications = kind{name: "Application", plural: "applications", writesStatus: true, fields: []string{
		"spec.components.properties.*", "spec.components.traits.properties.*", "spec.components.dependsOn",
		"status.status", "status.observedGeneration", "status.conditions", "status.latestRevision",
		"status.services.healthy", "status.appliedResources", "status.workflow.status", "status.workflow.steps.phase",
	}}
	revisions = kind{name: "ApplicationRevision", plural: "applicationrevisions", writesStatus: true, fields: []string{
		"spec.application.spec.components.properties.*",
		"spec.componentDefinitions.spec.schematic.cue.template", "spec.traitDefinitions.spec.schematic.cue.template",
		"spec.workloadDefinitions", "status.succeeded", "status.workflow",
	}}
	trackers = kind{name: "ResourceTracker", plural: "resourcetrackers", fields: []string{
		"spec.type", "spec.applicationGeneration",
		"spec.managedResources.apiVersion", "spec.managedResources.kind", "spec.managedResources.namespace",
		"spec.managedResources.name", "spec.managedResources.cluster", "spec.managedResources.component",
		"spec.managedResources.trait", "spec.managedResources.deleted", "spec.managedResources.skipGC",
		"spec.managedResources.fieldPath", "spec.managedResources.raw.*",
	}}
	requiredKinds = []kind{
		applications, revisions, trackers,
		{name: "ComponentDefinition", plural: "componentdefinitions"},
		{name: "TraitDefinition", plural: "traitdefinitions"},
		{name: "WorkloadDefinition", plural: "workloaddefinitions"},
		{name: "PolicyDefinition", plural: "policydefinitions"},
		{name: "WorkflowStepDefinition", plural: "workflowstepdefinitions"},
		{name: "DefinitionRevision", plural: "definitionrevisions"},
		{name: "Workflow", plural: "workflows", version: v1alpha1.GroupVersion.Version},
		{name: "Policy", plural: "policies", version: v1alpha1.GroupVersion.Version},
	}
)

// KindsServed checks that the CRDs exist. It asks discovery, which needs no permission.
type KindsServed struct {
	Mapper meta.RESTMapper
}

// Name implements PreStart.
func (KindsServed) Name() string { return "the installed CRDs" }

// Run implements PreStart.
func (h KindsServed) Run(context.Context) error {
	var missing []string
	for _, k := range requiredKinds {
		_, err := h.Mapper.RESTMapping(v1beta1.GroupVersion.WithKind(k.name).GroupKind(), cmp.Or(k.version, v1beta1.GroupVersion.Version))
		if meta.IsNoMatchError(err) {
			missing = append(missing, k.crdName())
		} else if err != nil {
			return fmt.Errorf("asking the API server for its kinds: %w", err)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing, or not serving the version needed: %s; %s", strings.Join(missing, ", "), installCRDs)
	}
	return nil
}
