package handover

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/options"
)

const kindConfigMap, kindDeployment, kindAPIService = "ConfigMap", "Deployment", "APIService"

// manifest has the objects of a Helm release, as Helm would write them.
type manifest []*unstructured.Unstructured

// parseManifest gives each object its namespace, and the labels and annotations by which Helm knows its own.
func parseManifest(text string, release types.NamespacedName) (manifest, error) {
	var record helm.Record
	record.Namespace, record.Name, record.Manifest = release.Namespace, release.Name, text
	return record.Objects()
}

// find returns the object that has the kind, namespace and name of another, or nil.
func (m manifest) find(like client.Object) *unstructured.Unstructured {
	for _, object := range m {
		if nameOf(object) == nameOf(like) && object.GetNamespace() == like.GetNamespace() {
			return object
		}
	}
	return nil
}

func (m manifest) ofKind(kind string) manifest {
	return slices.DeleteFunc(slices.Clone(m), func(object *unstructured.Unstructured) bool { return object.GetKind() != kind })
}

func (m manifest) deployments() ([]appsv1.Deployment, error) {
	var all []appsv1.Deployment
	for _, object := range m.ofKind(kindDeployment) {
		var deployment appsv1.Deployment
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
			return nil, fmt.Errorf("%s: %w", nameOf(object), err)
		}
		all = append(all, deployment)
	}
	return all, nil
}

// nameOf gives the KIND/NAME that users write.
func nameOf(object client.Object) string {
	return object.GetObjectKind().GroupVersionKind().Kind + "/" + object.GetName()
}

// controller is the Deployment of the controller manager, or of its master.
type controller struct {
	appsv1.Deployment
	image string
	flags *options.Options
}

// controllerAmong goes by the label that both charts give it, and returns nil if there is none.
func controllerAmong(deployments []appsv1.Deployment) *controller {
	for _, deployment := range deployments {
		containers := deployment.Spec.Template.Spec.Containers
		if deployment.Labels["controller.oam.dev/name"] != "vela-core" || len(containers) == 0 {
			continue
		}
		c := &controller{Deployment: deployment, image: containers[0].Image, flags: options.New()}
		_ = c.flags.Parse(containers[0].Args) // the flags that are read here hold, whatever is wrong with others
		if c.flags.Settings().Sharding.IsMaster() {
			return c
		}
	}
	return nil
}

func (c *controller) systemNamespace() string { return c.flags.Settings().Definitions.SystemNamespace }

// installed is the revision of a Helm release that is in service.
type installed struct {
	chartName string
	// values are those that the user has given.
	values      map[string]any
	objects     manifest
	deployments []appsv1.Deployment
	// applied has the definitions that a hook applies, since v1.11.1 of KubeVela's chart.
	applied manifest
	// controller is as the cluster has it, since an image can be changed without Helm.
	controller *controller
}

func readInstalled(ctx context.Context, reader client.Reader, release types.NamespacedName) (*installed, error) {
	record, err := deployedRecord(ctx, reader, release)
	if err != nil {
		return nil, err
	}
	i, err := openRecord(record)
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of the Helm release %s: %w", record.Version, release, err)
	}
	written := controllerAmong(i.deployments)
	if written == nil {
		return nil, fmt.Errorf("the Helm release %s is of the chart %q, and has no Deployment of KubeVela's controller", release, i.chartName)
	}
	var live appsv1.Deployment
	switch err := reader.Get(ctx, client.ObjectKeyFromObject(written), &live); {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("the Helm release's Deployment %s is gone; if the upgrade has failed part-way, run helm upgrade again with the same values", written.Name)
	case err != nil:
		return nil, err
	}
	i.controller = controllerAmong([]appsv1.Deployment{live})
	if i.controller == nil {
		return nil, fmt.Errorf("the Helm release's Deployment %s has lost its labels, or has become a further shard", written.Name)
	}
	return i, nil
}

// deployedRecord returns the revision that Helm would upgrade from.
func deployedRecord(ctx context.Context, reader client.Reader, release types.NamespacedName) (*helm.Record, error) {
	var secrets corev1.SecretList
	if err := reader.List(ctx, &secrets, client.InNamespace(release.Namespace), client.MatchingLabels{"owner": "helm", "name": release.Name}); err != nil {
		return nil, fmt.Errorf("listing the revisions of the Helm release %s: %w", release, err)
	}
	var records []*helm.Record
	for _, secret := range secrets.Items {
		encoded, err := json.Marshal(secret)
		if err != nil {
			return nil, err
		}
		record, err := helm.ReadRecord(encoded)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	slices.SortFunc(records, func(a, b *helm.Record) int { return cmp.Compare(b.Version, a.Version) })
	switch deployed := slices.IndexFunc(records, (*helm.Record).IsDeployed); {
	case len(records) == 0:
		return nil, fmt.Errorf("there is no Helm release %q in namespace %s; see 'helm list -A'", release.Name, release.Namespace)
	case records[0].IsPending():
		return nil, fmt.Errorf("revision %d of the Helm release %s is %s; if Helm is no longer at work, delete the Secret sh.helm.release.v1.%s.v%[1]d and repeat that upgrade",
			records[0].Version, release, records[0].Info.Status, release.Name)
	case deployed < 0:
		return nil, fmt.Errorf("no revision of the Helm release %s is deployed; the last is %s", release, records[0].Info.Status)
	default:
		return records[deployed], nil
	}
}

func openRecord(record *helm.Record) (_ *installed, err error) {
	var chart struct{ Metadata struct{ Name string } }
	if err := json.Unmarshal(record.Chart, &chart); err != nil {
		return nil, err
	}
	i := &installed{chartName: chart.Metadata.Name}
	if len(record.Config) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(record.Config))
		decoder.UseNumber()
		if err := decoder.Decode(&i.values); err != nil {
			return nil, err
		}
	}
	i.objects, err = record.Objects()
	if err != nil {
		return nil, err
	}
	for _, holder := range i.objects {
		if !holdsDefinitions(holder) {
			continue
		}
		files, _, _ := unstructured.NestedStringMap(holder.Object, "data")
		for name, text := range files {
			definitions, err := parseManifest(text, record.Key())
			if err != nil {
				return nil, fmt.Errorf("%s of %s: %w", name, nameOf(holder), err)
			}
			i.applied = append(i.applied, definitions...)
		}
	}
	i.deployments, err = i.objects.deployments()
	return i, err
}

// holdsDefinitions reports whether an object is one of the ConfigMaps from which the hook of KubeVela's chart applies definitions.
func holdsDefinitions(object *unstructured.Unstructured) bool {
	return object.GetKind() == kindConfigMap && object.GetLabels()["app"] == "vela-core-builtin-definitions"
}

// original returns an object as the Helm release has installed it, or nil if it has not.
func (i *installed) original(like client.Object) *unstructured.Unstructured {
	return cmp.Or(i.objects.find(like), i.applied.find(like))
}

// isMounted reports whether an object is a ConfigMap that configures one of the Helm release's own pods.
func (i *installed) isMounted(object *unstructured.Unstructured) bool {
	name, isConfigMap := strings.CutPrefix(nameOf(object), kindConfigMap+"/")
	return isConfigMap && slices.ContainsFunc(i.deployments, func(deployment appsv1.Deployment) bool {
		return slices.ContainsFunc(deployment.Spec.Template.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.ConfigMap != nil && volume.ConfigMap.Name == name
		})
	})
}
