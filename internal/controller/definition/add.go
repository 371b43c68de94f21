// Package definition is the controller of component, trait, policy and step definitions.
//
// A reconcile records the definition's revision, stores the schema of its parameters, prunes old revisions and writes status if
// it changed. A revision has no owner, so that a pinned one outlives its definition. Unpinned Applications depend on none of
// this, so one worker does it all.
package definition

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// Name is the controller's name in logs and metrics.
const Name = "definition"

// The delay after a failed reconcile doubles between these bounds.
const (
	minErrorDelay = 50 * time.Millisecond
	maxErrorDelay = time.Minute
)

// Options configure the controller.
type Options struct {
	// SystemNamespace holds the definitions that every Application may use.
	SystemNamespace string
	// RevisionLimit is how many unused revisions are kept beside the latest.
	RevisionLimit               int
	GenerateWorkloadDefinitions bool
	// Version is the controller's own. With RequireVersion, only definitions that ask for it are handled.
	Version        string
	RequireVersion bool
	// RecheckPeriod is the longest wait for a change that no watch reports, such as one in another shard.
	RecheckPeriod    time.Duration
	ReconcileTimeout time.Duration
	// NoNamespaceGlobals says that global policies count only in the system namespace.
	NoNamespaceGlobals bool
	// Sharded says that the manager's cache lacks some Applications.
	Sharded bool

	MaxTemplateBytes     int64
	MaxDecompressedBytes int64
}

// lists has an empty list of each kind that the controller serves.
var lists = map[v1beta1.DefinitionType]client.ObjectList{
	v1beta1.DefinitionComponent:    &v1beta1.ComponentDefinitionList{},
	v1beta1.DefinitionTrait:        &v1beta1.TraitDefinitionList{},
	v1beta1.DefinitionPolicy:       &v1beta1.PolicyDefinitionList{},
	v1beta1.DefinitionWorkflowStep: &v1beta1.WorkflowStepDefinitionList{},
}

// Add registers the controller with a manager that has not started.
func Add(mgr ctrl.Manager, evaluator cueeval.Evaluator, options Options) error {
	ctx := context.Background() // nothing below blocks
	schemas, err := addSchemaCache(mgr)
	if err != nil {
		return fmt.Errorf("setting up the cache of schemas: %w", err)
	}
	r := &reconciler{
		options: options, evaluator: evaluator,
		client: mgr.GetClient(), uncached: mgr.GetAPIReader(), catalog: catalog.New(mgr.GetClient(), options.SystemNamespace),
		definitions:  map[v1beta1.DefinitionType]*objcache.Records[client.Object]{},
		cachedStates: map[request]*cachedState{},
		deletions:    map[request]types.UID{},
		replaced:     map[request][]client.Object{},
	}
	for typ, list := range lists {
		r.definitions[typ], err = objcache.NewRecords(ctx, mgr.GetCache(), catalog.Blank(typ), list, client.ObjectKeyFromObject)
		if err != nil {
			return err
		}
	}
	var revisionsErr, configMapsErr error
	r.revisions, revisionsErr = objcache.NewRecords(ctx, mgr.GetCache(), &v1beta1.DefinitionRevision{}, &v1beta1.DefinitionRevisionList{},
		func(revision *v1beta1.DefinitionRevision) types.NamespacedName {
			return definitionOf(revision).NamespacedName
		})
	r.configMaps, configMapsErr = objcache.NewRecords(ctx, schemas, &corev1.ConfigMap{}, &corev1.ConfigMapList{},
		func(configMap *corev1.ConfigMap) types.NamespacedName { return client.ObjectKeyFromObject(configMap) })
	if err := errors.Join(revisionsErr, configMapsErr); err != nil {
		return err
	}
	c, err := controller.NewTyped(Name, mgr, controller.TypedOptions[request]{
		Reconciler:            r,
		ReconciliationTimeout: options.ReconcileTimeout,
		RateLimiter:           workqueue.NewTypedItemExponentialFailureRateLimiter[request](minErrorDelay, maxErrorDelay),
	})
	if err != nil {
		return err
	}
	return r.watch(c, mgr.GetCache(), schemas)
}

// addSchemaCache returns a cache of the schema ConfigMaps alone. Readiness does not wait for it, and a standby does not fill it.
func addSchemaCache(mgr ctrl.Manager) (cache.Cache, error) {
	schemas, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{oam.LabelDefinition: oam.DefinitionSchema}),
		DefaultTransform:     cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	return schemas, mgr.Add(manager.RunnableFunc(schemas.Start))
}
