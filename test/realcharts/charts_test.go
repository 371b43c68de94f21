package realcharts_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/test/testenv"
)

// chart is two versions of a chart in a repository on loopback. The first is installed, and upgraded to the second.
type chart struct {
	// releaseName is the name of its folder or archive.
	releaseName, repoURL string
	first, second        version
	// addedCRDs names the objects of crds/ that only the second has.
	addedCRDs sets.Set[string]
	// random has the fields that the templates draw at random.
	random sets.Set[field]
}

// version is what a revision is made from.
type version struct {
	name, number string
	// values is JSON.
	values []byte
}

func (c *chart) versionAfter(s step) version {
	if s == upgrade {
		return c.second
	}
	return c.first
}

// chartsIn returns the names of the folders and archives. A further dot marks what only goes with a chart.
func chartsIn(t *testing.T, folder string) (names []string) {
	entries, err := os.ReadDir(folder)
	testenv.Must(t, err)
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".tgz"); !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		t.Fatalf("%s has no chart: a folder NAME or an archive NAME.tgz, with no other dot in its name", folder)
	}
	return names
}

func publishChart(t *testing.T, folder, name string) *chart {
	server, path := testenv.NewChartServer(t, false, nil), filepath.Join(folder, name)
	publish := func(loaded *chartv2.Chart, number string, s step) version {
		files := map[string]string{}
		for _, file := range loaded.Raw {
			files[file.Name] = string(file.Data)
		}
		metadata := *loaded.Metadata
		metadata.Version = number
		encoded, err := yaml.Marshal(metadata)
		testenv.Must(t, err)
		files["Chart.yaml"] = string(encoded)
		server.Publish(t, loaded.Name(), number, files)
		return version{name: loaded.Name(), number: number, values: readValues(t, path+"."+string(s)+".yaml")}
	}
	c, current, previous := &chart{releaseName: name, repoURL: server.URL}, loadChart(t, path), loadChart(t, path+".previous")
	if current == nil {
		t.Fatalf("%s cannot be found", path)
	}
	c.second = publish(current, current.Metadata.Version, upgrade)
	if previous == nil {
		previous = current
	}
	c.addedCRDs = crdsOf(t, current).Difference(crdsOf(t, previous))
	if previous.Metadata.Version == c.second.number {
		c.first = publish(previous, "0.0.0-previous", install)
	} else {
		c.first = publish(previous, previous.Metadata.Version, install)
	}
	return c
}

func crdsOf(t *testing.T, loaded *chartv2.Chart) sets.Set[string] {
	names := sets.New[string]()
	for _, crd := range loaded.CRDObjects() {
		for _, object := range parseManifest(t, string(crd.File.Data)) {
			names.Insert(nameOf(object))
		}
	}
	return names
}

// loadChart reads a folder or an archive, and returns nil if there is neither.
func loadChart(t *testing.T, path string) *chartv2.Chart {
	for _, candidate := range []string{path, path + ".tgz"} {
		resolved, err := filepath.EvalSymlinks(candidate)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		testenv.Must(t, err)
		loaded, err := loader.Load(resolved)
		if err != nil {
			t.Fatalf("loading %s: %v", candidate, err)
		}
		return loaded
	}
	return nil
}

func readValues(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		testenv.Must(t, err)
	}
	values, err := yaml.YAMLToJSON(text)
	if err != nil {
		t.Fatalf("reading %s: %v", path, err)
	}
	if string(values) == "null" {
		return []byte("{}")
	}
	return values
}
