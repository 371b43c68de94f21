package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/definitions"
)

const (
	// KubeVelaDefinitionsVariable names the folder charts/vela-core/templates/defwithtemplate of KubeVela's source.
	KubeVelaDefinitionsVariable = "MIZZEN_KUBEVELA_DEFINITIONS"
	// VelaCoreVariable names a vela-core binary.
	VelaCoreVariable = "MIZZEN_VELA_CORE"
	// VelaChartVariable names the folder of its chart.
	VelaChartVariable = "MIZZEN_VELA_CHART"

	swapDefinitionsVariable = "MIZZEN_INSTALL_KUBEVELA_DEFINITIONS"
)

// OwnDefinitions are the built-in ones that KubeVela lacks, or lacked before v1.11.
var OwnDefinitions = []string{"azure-resource", "deploy-components", "move-state", "release", "vsphere-anti-affinity", "waves"}

// InstallDefinitions creates the built-in definitions in a namespace.
// With MIZZEN_INSTALL_KUBEVELA_DEFINITIONS set, KubeVela's of the same kind and name takes the place of each.
func (e *Env) InstallDefinitions(ctx context.Context, namespace string) error {
	objects, err := definitions.Objects("")
	if err == nil && InstallsKubeVelaDefinitions() {
		err = swapForKubeVelas(objects)
	}
	if err != nil {
		return err
	}
	for _, object := range objects {
		object.SetNamespace(namespace)
		if err := e.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// InstallsKubeVelaDefinitions reports whether InstallDefinitions puts KubeVela's in place of ours.
func InstallsKubeVelaDefinitions() bool {
	return os.Getenv(swapDefinitionsVariable) != ""
}

func swapForKubeVelas(objects []*unstructured.Unstructured) error {
	theirs, err := KubeVelaDefinitions()
	if err != nil {
		return err
	}
	for i, ours := range objects {
		if slices.Contains(OwnDefinitions, ours.GetName()) {
			continue
		}
		twin := slices.IndexFunc(theirs, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == ours.GetKind() && o.GetName() == ours.GetName()
		})
		if twin < 0 {
			return fmt.Errorf("%s is set, but %s names no folder with the %s %s",
				swapDefinitionsVariable, KubeVelaDefinitionsVariable, ours.GetKind(), ours.GetName())
		}
		objects[i] = theirs[twin]
	}
	return nil
}

var helmNamespace = regexp.MustCompile(`(?m)^  namespace: {{.*$`)

// WithoutHelmNamespace makes plain YAML of a definition in KubeVela's chart, where only the namespace is a template.
func WithoutHelmNamespace(text []byte) []byte {
	return helmNamespace.ReplaceAll(text, nil)
}

// KubeVelaDefinitions reads the definitions of KubeVela's chart, without a namespace.
// It returns none if KubeVelaDefinitionsVariable is not set.
func KubeVelaDefinitions() ([]*unstructured.Unstructured, error) {
	dir := os.Getenv(KubeVelaDefinitionsVariable)
	if dir == "" {
		return nil, nil
	}
	return ReadKubeVelaDefinitions(dir)
}

// ReadKubeVelaDefinitions is KubeVelaDefinitions for a given folder.
func ReadKubeVelaDefinitions(dir string) ([]*unstructured.Unstructured, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no definitions", dir)
	}
	var objects []*unstructured.Unstructured
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(WithoutHelmNamespace(text), object); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}
