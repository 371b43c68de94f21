package extensions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	capiModule = "sigs.k8s.io/cluster-api@v1.14.2"
	capv       = "infrastructure.cluster.x-k8s.io"
	firstPool  = "/DC0/host/DC0_C0/Resources"
	secondPool = "/DC0/host/DC0_C1/Resources"
)

// installClusterAPI installs Cluster API's own CRDs, and CRDs without a schema for CAPV. No controller of theirs runs.
func installClusterAPI(t *testing.T) {
	download := exec.Command("go", "mod", "download", "-json", capiModule)
	download.Dir = t.TempDir()
	output, err := download.Output()
	if err != nil {
		t.Fatalf("downloading %s: %v\n%s", capiModule, err, output)
	}
	var module struct{ Dir string }
	testenv.Must(t, json.Unmarshal(output, &module))
	var manifests []string
	for _, path := range []string{
		"core/config/crd/bases/cluster.x-k8s.io_clusters.yaml", "core/config/crd/bases/cluster.x-k8s.io_machines.yaml",
		"core/config/crd/bases/cluster.x-k8s.io_machinedeployments.yaml",
		"controlplane/kubeadm/config/crd/bases/controlplane.cluster.x-k8s.io_kubeadmcontrolplanes.yaml",
	} {
		text, err := os.ReadFile(filepath.Join(module.Dir, path))
		testenv.Must(t, err)
		manifests = append(manifests, string(text))
	}
	for _, kind := range []string{"VSphereCluster", "VSphereMachineTemplate", "VSphereVM"} {
		manifests = append(manifests, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.%[3]s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[3]s
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, kind, strings.ToLower(kind), capv))
	}
	for _, manifest := range manifests {
		crd := testenv.Objects(t, manifest)[0]
		// No webhook converts here, and an older server announces a CRD's versions one by one.
		versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
		versions = slices.DeleteFunc(versions, func(version any) bool { return version.(map[string]any)["storage"] != true })
		testenv.Must(t, unstructured.SetNestedSlice(crd.Object, versions, "spec", "versions"))
		testenv.Must(t, env.Client.Create(t.Context(), crd))
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		testenv.Eventually(t, kind+" to be served", func() error {
			_, err := env.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind}, "v1beta1")
			if err != nil {
				_, err = env.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind}, "v1beta2")
			}
			return err
		})
	}
}

// capiScene has the cluster prod.
type capiScene struct {
	*vsphereScene
	groups                  *extensions.VSphereAntiAffinity
	cluster, infrastructure *unstructured.Unstructured
}

func newCAPIScene(t *testing.T) *capiScene {
	s := &capiScene{vsphereScene: newVSphereScene(t)}
	s.groups = &extensions.VSphereAntiAffinity{ObjectMeta: s.meta("spread"), Spec: extensions.VSphereAntiAffinitySpec{
		ProviderRef: s.namespace, ClusterAPI: &extensions.ClusterAPISource{ClusterName: "prod"},
	}}
	return s
}

func (s *capiScene) withCluster() *capiScene {
	s.infrastructure = s.object(capv+"/v1beta1", "VSphereCluster", "prod", "{server: %q}", "https://"+s.provider.Spec.VSphere.Server+"/sdk")
	s.cluster = s.object("cluster.x-k8s.io/v1beta2", "Cluster", "prod", "{infrastructureRef: %s}", ref("VSphereCluster", "prod"))
	s.template("first", "{resourcePool: "+firstPool+"}")
	return s
}

func ref(kind, name string) string {
	return fmt.Sprintf("{apiGroup: %s, kind: %s, name: %s}", capv, kind, name)
}

func (s *capiScene) object(apiVersion, kind, name, spec string, args ...any) *unstructured.Unstructured {
	s.Helper()
	object := testenv.Objects(s, string(s.raw("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s, labels: {cluster.x-k8s.io/cluster-name: prod}}, spec: %s}",
		apiVersion, kind, name, s.namespace, fmt.Sprintf(spec, args...)).Raw))[0]
	s.create(object)
	return object
}

func (s *capiScene) patch(object client.Object, format string, args ...any) {
	s.Helper()
	testenv.Must(s, env.Client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, s.raw(format, args...).Raw)))
}

func (s *capiScene) template(name, spec string) *unstructured.Unstructured {
	return s.object(capv+"/v1beta1", "VSphereMachineTemplate", name, "{template: {spec: %s}}", spec)
}

func (s *capiScene) controlPlane(name, template string) *unstructured.Unstructured {
	return s.object("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", name,
		"{version: v1.37.0, machineTemplate: {spec: {infrastructureRef: %s}}}", ref("VSphereMachineTemplate", template))
}

func (s *capiScene) deployment(name, kind, template string) *unstructured.Unstructured {
	return s.object("cluster.x-k8s.io/v1beta2", "MachineDeployment", name,
		"{clusterName: prod, selector: {matchLabels: {a: b}}, template: {spec: {clusterName: prod, bootstrap: {dataSecretName: a}, infrastructureRef: %s}}}", ref(kind, template))
}

func (s *capiScene) workers(name, template string) *unstructured.Unstructured {
	return s.deployment(name, "VSphereMachineTemplate", template)
}

// machine belongs to a deployment, or without one to the control plane.
func (s *capiScene) machine(deployment string, on vm) *unstructured.Unstructured {
	machine := s.object("cluster.x-k8s.io/v1beta2", "Machine", on.id, "{clusterName: prod, bootstrap: {dataSecretName: a}, infrastructureRef: %s}", ref("VSphereMachine", on.id))
	label := "deployment-name: " + deployment
	if deployment == "" {
		label = `control-plane: ""`
	}
	s.patch(machine, "{metadata: {labels: {cluster.x-k8s.io/%s}}}", label)
	if on.bios != "" {
		s.patch(machine, `{spec: {providerID: "vsphere://%s"}}`, on.bios)
	}
	return machine
}

// The manager has only the rights that the chart gives under least privilege, and no resync comes.
func TestClusterAPI(t *testing.T) {
	early, account := newCAPIScene(t), chartAccount(t)
	for _, object := range testenv.Objects(t, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: logins}, rules: [{apiGroups: [""], resources: [secrets], resourceNames: [login], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: logins},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: logins}, subjects: [{kind: Group, name: "system:serviceaccounts"}]}`) {
		early.create(object)
		t.Cleanup(func() { testenv.Must(t, env.Client.Delete(context.Background(), object)) })
	}
	env.StartManager(t, account, plainFlags...)
	early.create(early.groups)
	early.waitReason(early.groups, setupFailed, warning, "Cluster API is not installed")
	installClusterAPI(t)
	early.waitReason(early.groups, setupFailed, warning, "Cluster prod does not exist")
	early.remove(early.groups)

	together(t, func(t *testing.T) *capiScene { return newCAPIScene(t).withCluster() }, map[string]func(*capiScene){
		"each owner has a module, which follows its machines and its template": func(s *capiScene) {
			vms := s.vcenter.vms[0]
			s.create(s.groups)
			controlPlane, workers := s.controlPlane("same", "first"), s.workers("same", "first")
			s.waitAvailable(s.groups, nil, nil)
			s.machine("", vms[0])
			s.machine("", vms[1])
			worker := s.machine("same", vms[2])
			s.waitAvailable(s.groups, vms[:2], vms[2:3])

			s.template("second", "{resourcePool: "+secondPool+"}")
			s.patch(workers, "{spec: {template: {spec: {infrastructureRef: {name: second}}}}}")
			s.waitAvailable(s.groups, vms[:2], vms[2:3], nil)
			s.delete(worker)
			s.waitAvailable(s.groups, vms[:2], nil)

			s.patch(workers, "{metadata: {finalizers: [test.dev/hold]}}")
			s.delete(workers)
			s.waitAvailable(s.groups, vms[:2])
			s.delete(controlPlane)
			s.waitModules()
			env.WaitFor(s, s.groups, "no condition", func() bool { return len(s.groups.Status.Conditions)+len(s.groups.Status.Modules) == 0 })
		},
		"a VM joins once it is cloned": func(s *capiScene) {
			clone := s.vcenter.vms[0][0]
			s.workers("workers", "first")
			s.machine("workers", vm{id: clone.id})
			record := s.object(capv+"/v1beta1", "VSphereVM", "any", "{}")
			env.Update(s, record, func() {
				record.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: capv + "/v1beta1", Kind: "VSphereMachine", Name: clone.id, UID: "any"}})
			})
			s.create(s.groups)
			s.waitAvailable(s.groups, nil)
			s.vcenter.setInstanceUUID(clone, string(record.GetUID()))
			s.waitAvailable(s.groups, []vm{clone})
			s.remove(s.groups)
		},
		"a template without a pool goes by where the VMs are": func(s *capiScene) {
			s.template("zonal", "{}")
			s.workers("workers", "zonal")
			s.machine("workers", s.vcenter.vms[0][0])
			s.machine("workers", s.vcenter.vms[1][0])
			s.create(s.groups)
			s.waitAvailable(s.groups, s.vcenter.vms[0][:1], s.vcenter.vms[1][:1])
			s.remove(s.groups)
		},
		"others' owners are skipped, and one's failure stops no other": func(s *capiScene) {
			s.workers("good", "first")
			s.deployment("metal", "Metal3MachineTemplate", "any")
			s.template("far", "{server: other.test}")
			s.workers("far", "far")
			s.create(s.groups)
			s.waitAvailable(s.groups, nil)
			s.expect("skipped", s.groups.Status.Skipped[0].String()+" "+s.groups.Status.Skipped[1].String(), "MachineDeployment/far MachineDeployment/metal")

			s.template("lone", "{resourcePool: /DC0/host/DC0_H0/Resources}")
			s.template("typo", "{resourcePool: /DC0/host/none}")
			s.workers("lone", "lone")
			s.workers("typo", "typo")
			s.workers("lost", "none")
			s.workers("later", "first")
			s.waitReason(s.groups, setupFailed, warning, "MachineDeployment/lone: ", "standalone host", "MachineDeployment/typo: ", "MachineDeployment/lost: ")
			s.waitModules(nil, nil)
			s.remove(s.groups)
		},
		"a cluster that makes no sense keeps its modules": func(s *capiScene) {
			s.controlPlane("one", "first")
			s.create(s.groups)
			s.waitAvailable(s.groups, nil)
			s.controlPlane("two", "first")
			s.waitReason(s.groups, setupFailed, warning, "2 KubeadmControlPlanes")
			s.patch(s.infrastructure, "{metadata: {labels: null}}")
			s.waitReason(s.groups, setupFailed, warning, "has no label")
			s.waitModules(nil)
			s.remove(s.groups)
		},
		"nothing happens during a pause": func(s *capiScene) {
			s.create(s.groups)
			for _, pause := range [][2]string{
				{"{spec: {paused: true}}", "{spec: {paused: false}}"},
				{`{metadata: {annotations: {cluster.x-k8s.io/paused: ""}}}`, "{metadata: {annotations: null}}"},
			} {
				workers := s.workers("workers", "first")
				s.waitAvailable(s.groups, nil)
				s.patch(s.cluster, "%s", pause[0])
				s.waitReason(s.groups, extensions.ReasonPaused, info)
				s.delete(workers)
				env.Update(s, s.groups, func() { s.groups.Spec.Adopt = !s.groups.Spec.Adopt })
				s.waitReason(s.groups, extensions.ReasonPaused, info)
				s.expect("modules", len(s.vcenter.modules()), 1)
				s.patch(s.cluster, "%s", pause[1])
				s.waitModules()
			}
			s.workers("workers", "first")
			s.waitAvailable(s.groups, nil)
			s.patch(s.cluster, "{spec: {paused: true}}")
			s.delete(s.groups)
			s.waitReason(s.groups, extensions.ReasonPaused, info)
			s.expect("modules", len(s.vcenter.modules()), 1)
			s.patch(s.cluster, "{spec: {paused: false}}")
			env.WaitGone(s, s.groups)
		},
		"it stands down for CAPV, takes its modules over, and gives them back": func(s *capiScene) {
			vms := s.vcenter.vms[0][:1]
			s.workers("workers", "first")
			s.machine("workers", vms[0])
			s.create(s.groups)
			s.waitAvailable(s.groups, vms)

			theirs := s.vcenter.newModule(s.vcenter.clusters[0])
			s.patch(s.infrastructure, "{spec: {clusterModules: [{controlPlane: false, targetObjectName: workers, moduleUUID: %s}]}}", theirs)
			s.waitReason(s.groups, extensions.ReasonManagedByCAPV, info)
			s.expect("what is shown", s.groups.Status.Modules[0].ModuleUUID, theirs)
			s.waitModules(nil)

			s.patch(s.infrastructure, "{spec: {disableClusterModule: true}}")
			s.waitAvailable(s.groups, nil, vms)
			env.Update(s, s.groups, func() { s.groups.Spec.Adopt = true })
			s.waitAvailable(s.groups, vms)
			s.expect("the module", s.groups.Status.Modules[0].ModuleUUID, theirs)

			s.patch(s.infrastructure, "{spec: {disableClusterModule: false}}")
			s.waitReason(s.groups, extensions.ReasonManagedByCAPV, info)
			s.remove(s.groups)
			s.waitModules(vms)
			s.vcenter.ask(http.MethodDelete, "/"+theirs, "", nil)
		},
	})
}
