package preflight

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/hooks"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps/configs"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// Checker looks at one cluster.
type Checker struct {
	Client client.Client
	Differ *diff.Differ
	// Evaluator makes no call that does I/O.
	Evaluator cueeval.Evaluator
	Rules     Rules

	// templates holds the faults of each template that has been checked.
	templates sync.Map
	// secretRights holds what the controller may not do with Secrets, by namespace.
	secretRights sync.Map
	// sealer is read when the first seal is met.
	sealer struct {
		once  sync.Once
		value *tenancy.Sealer
		err   error
	}
}

// Cluster looks for what is installed and that Mizzen cannot serve. What cannot be read gets a warning, and stops no other check.
func (c *Checker) Cluster(ctx context.Context) Subject {
	subject := newSubject("", "")
	for _, part := range []struct {
		name  string
		check func(context.Context, *Subject) error
	}{
		{"the CRDs", c.checkCRDs}, {"the definitions", c.checkDefinitions}, {"the Packages", c.checkPackages},
		{"the config templates", c.checkConfigTemplates}, {"the member clusters", c.checkMembers},
		{"the SourceDefinitions and ConfigTemplates", c.checkTemplateKinds}, {"the Configs", c.checkConfigs},
		{"the controller's rights on Secrets", c.checkSecretRights},
	} {
		if err := part.check(ctx, &subject); err != nil && !meta.IsNoMatchError(err) {
			subject.addf(Warning, "%s are not checked: %v", part.name, err)
		}
	}
	return subject
}

func (c *Checker) checkCRDs(ctx context.Context, subject *Subject) error {
	err := hooks.Run(ctx, hooks.KindsServed{Mapper: c.Client.RESTMapper()}, hooks.FieldsKept{
		API: c.Differ.Inspector.Cluster.Discovery().RESTClient(), CompressRevisions: c.Rules.CompressRevisions, CompressTrackers: c.Rules.CompressTrackers,
	})
	if err == nil || isAboutTheCheck(err) {
		return err
	}
	subject.addf(Blocker, "Mizzen would not start: %v", err)
	return nil
}

// checkDefinitions only warns. An Application that uses a faulty definition has its own blocker.
func (c *Checker) checkDefinitions(ctx context.Context, subject *Subject) error {
	lists := []client.ObjectList{
		&v1beta1.ComponentDefinitionList{}, &v1beta1.TraitDefinitionList{}, &v1beta1.PolicyDefinitionList{}, &v1beta1.WorkflowStepDefinitionList{},
	}
	for _, list := range lists {
		if err := c.Client.List(ctx, list); err != nil {
			return err
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			definition := catalog.View(item.(client.Object))
			if !checkDefinitionRules(definition, subject) {
				return nil
			}
			faults, err := c.faultsOf(ctx, definition)
			for _, fault := range faults {
				subject.addf(Warning, "%s %s cannot be used: %s", catalog.KindOf(definition.Type), client.ObjectKeyFromObject(definition.Object), fault)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Checker) checkPackages(ctx context.Context, subject *Subject) error {
	var list cuev1alpha1.PackageList
	err := c.Client.List(ctx, &list)
	for _, p := range list.Items {
		if c.Rules.LeastPrivilege && p.Namespace != c.Rules.SystemNamespace {
			subject.addf(Warning, "no template could import Package %s/%s, since under least privilege only those in %s count", p.Namespace, p.Name, c.Rules.SystemNamespace)
		}
		c.Rules.checkProvider(&p, subject)
		if provider := p.Spec.Provider; provider != nil && provider.Protocol != "http" && provider.Protocol != "https" {
			subject.addf(Warning, "Package %s/%s has a provider with the protocol %q, and Mizzen calls only http and https", p.Namespace, p.Name, provider.Protocol)
		}
	}
	return err
}

func (c *Checker) checkConfigTemplates(ctx context.Context, subject *Subject) error {
	all, err := c.listNames(ctx, corev1.SchemeGroupVersion.WithKind("ConfigMapList"), c.Rules.SystemNamespace)
	for _, key := range slices.DeleteFunc(all, func(key client.ObjectKey) bool { return !configs.IsTemplate(key.Name) }) {
		var template corev1.ConfigMap
		if err := c.Client.Get(ctx, key, &template); client.IgnoreNotFound(err) != nil {
			return err
		}
		if fault := configs.CheckWriters(&template); fault != nil {
			subject.addf(Warning, "a step that uses ConfigMap %s would fail: %v", key, fault)
		}
	}
	return err
}

var managedClusters = schema.GroupVersionKind{Group: "cluster.open-cluster-management.io", Version: "v1", Kind: "ManagedClusterList"}

func (c *Checker) checkMembers(ctx context.Context, subject *Subject) error {
	if !c.Rules.Members {
		return nil
	}
	members, err := c.Differ.Inspector.Cluster.Fleet().Members()
	if err != nil {
		return err
	}
	for _, member := range members {
		if _, fault := member.RESTConfig(); fault != nil && !c.Rules.Gateway {
			subject.addf(Blocker, "cluster %s could not be reached: %v", member.Name, fault)
		}
		if member.DuplicateIn != "" {
			subject.addf(Warning, "cluster %s would be reached by its Secret in namespace %s, and vela-core uses the one in %s; delete one of them",
				member.Name, member.Namespace, member.DuplicateIn)
		}
	}
	c.checkVerification(members, subject)
	managed, err := c.listNames(ctx, managedClusters, "")
	for _, key := range managed {
		if !slices.ContainsFunc(members, func(member cluster.Registration) bool { return member.Name == key.Name }) {
			subject.addf(Blocker, "ManagedCluster %s would not be a member, since only cluster Secrets are; see 'mizzen cluster join'", key.Name)
		}
	}
	return err
}

func (c *Checker) listNames(ctx context.Context, kind schema.GroupVersionKind, namespace string) (keys []client.ObjectKey, _ error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind)
	if err := c.Client.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("reading a %s: %w", kind.Kind, err)
	}
	for i := range list.Items {
		keys = append(keys, client.ObjectKeyFromObject(&list.Items[i]))
	}
	return keys, nil
}
