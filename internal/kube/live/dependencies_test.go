package live_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/kube/live"
)

func TestDependenciesOf(t *testing.T) {
	const (
		rbac        = "apiVersion: rbac.authorization.k8s.io/v1, "
		role        = rbac + "kind: Role, metadata: {namespace: shop, name: reader}"
		clusterRole = rbac + "kind: ClusterRole, metadata: {name: reader}"
		binding     = rbac + "kind: RoleBinding, metadata: {namespace: shop}, "
		pod         = "apiVersion: v1, kind: Pod, metadata: {namespace: shop}, "
		account     = "apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: web}"
	)
	for name, tc := range map[string]struct {
		object, other string
		want          bool
	}{
		"a binding needs its Role":           {binding + "roleRef: {kind: Role, name: reader}", role, true},
		"but no other":                       {binding + "roleRef: {kind: Role, name: writer}", role, false},
		"nor any, if it names none":          {binding + "roleRef: {kind: Role}", role, false},
		"nor a ClusterRole of that name":     {binding + "roleRef: {kind: Role, name: reader}", clusterRole, false},
		"nor a Role in another namespace":    {rbac + "kind: RoleBinding, metadata: {namespace: bank}, roleRef: {kind: Role, name: reader}", role, false},
		"nor one in another cluster":         {rbac + "kind: RoleBinding, metadata: {namespace: shop, labels: {app.oam.dev/cluster: eu}}, roleRef: {kind: Role, name: reader}", role, false},
		"a binding needs its ClusterRole":    {binding + "roleRef: {kind: ClusterRole, name: reader}", clusterRole, true},
		"so does a ClusterRoleBinding":       {rbac + "kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: reader}", clusterRole, true},
		"a Pod needs its ServiceAccount":     {pod + "spec: {serviceAccountName: web}", account, true},
		"also by the deprecated field":       {pod + "spec: {serviceAccount: web}", account, true},
		"or else the default one":            {pod, "apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: default}", true},
		"a Pod needs its PriorityClass":      {pod + "spec: {priorityClassName: high}", "apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}", true},
		"and its RuntimeClass":               {pod + "spec: {runtimeClassName: gvisor}", "apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: gvisor}", true},
		"and any LimitRange beside it":       {pod, "apiVersion: v1, kind: LimitRange, metadata: {namespace: shop, name: any}", true},
		"a claim needs its StorageClass":     {"apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: fast}", "apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}", true},
		"a Deployment is admitted by itself": {"apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop}, spec: {template: {spec: {serviceAccountName: web}}}", account, false},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(fields string) *unstructured.Unstructured {
				object := &unstructured.Unstructured{}
				if err := yaml.Unmarshal([]byte("{"+fields+"}"), object); err != nil {
					t.Fatal(err)
				}
				return object
			}
			dependencies := live.DependenciesOf(parse(tc.object))
			if got := dependencies.Has(live.DestinationOf(parse(tc.other)).Key); got != tc.want {
				t.Errorf("Has is %v of %v, want %v", got, dependencies, tc.want)
			}
		})
	}
}
