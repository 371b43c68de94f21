package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"
	_ "time/tzdata" // for dateInZone: the image has no time zone files, and an evaluator process no ZONEINFO

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// job asks an evaluator process to run a chart's templates. It holds all that they can see.
type job struct {
	Archive     []byte
	Values      json.RawMessage
	Release     common.ReleaseOptions
	KubeVersion string
	APIVersions []string
	IncludeCRDs bool
	// OnlyCRDs says that no template is run.
	OnlyCRDs bool
	Lookups  []lookup
	// Sensitive says that a failure must quote nothing.
	Sensitive bool
}

// outcome is the rendered chart, a failure, or the lookups to answer before asking again.
type outcome struct {
	Lookups []lookup
	Failure string

	Chart                 json.RawMessage `json:",omitempty"`
	Manifest, Notes, CRDs string
	Hooks                 []*releasev1.Hook
	ReadsAPIVersions      bool
}

// Evaluate runs a chart's templates. It does no I/O but may take any amount of time and memory, so it is for an evaluator process.
func Evaluate(encoded []byte) ([]byte, error) {
	var j job
	if err := json.Unmarshal(encoded, &j); err != nil {
		return nil, err
	}
	lookups := &lookups{answered: j.Lookups}
	out, err := j.run(lookups)
	if len(lookups.open) > 0 {
		out = outcome{Lookups: lookups.open}
	} else if err != nil {
		out = outcome{Failure: strings.Join(strings.Fields(err.Error()), " ")}
	}
	return json.Marshal(out)
}

func (j job) run(lookups *lookups) (out outcome, err error) {
	loaded, err := load(j.Archive)
	if err != nil {
		return out, err
	}
	values, err := decodeValues(j.Values)
	if err == nil {
		err = chartutil.ProcessDependencies(loaded, values)
	}
	if err != nil {
		return out, j.redact(err)
	}
	for _, crd := range loaded.CRDObjects() {
		out.CRDs += withSource(crd.Filename, string(crd.File.Data))
	}
	if j.OnlyCRDs {
		return out, nil
	}
	out.ReadsAPIVersions = mentionsAPIVersions(loaded)
	capabilities, err := j.capabilities(loaded, out.CRDs)
	if err != nil {
		return out, err
	}
	top, err := valuesutil.ToRenderValuesWithSchemaValidation(loaded, values, j.Release, capabilities, true)
	if err != nil {
		return out, j.redact(err)
	}
	coalesced, _ := top["Values"].(common.Values)
	if err := checkSchemas(loaded, coalesced, j.Sensitive); err != nil {
		return out, err
	}
	// Before the templates run, since they can change what they are given.
	out.Chart, err = json.Marshal(loaded)
	if err != nil {
		return out, err
	}
	files, err := engine.Engine{CustomTemplateFuncs: template.FuncMap{"lookup": lookups.get}}.RenderWithContext(context.Background(), loaded, top)
	if err != nil {
		return out, j.redact(err)
	}
	out.Notes = files[path.Join(loaded.Name(), "templates", notesFile)]
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, notesFile) })
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	var manifest strings.Builder
	for _, m := range manifests {
		manifest.WriteString(withSource(m.Name, m.Content))
	}
	out.Manifest, out.Hooks = manifest.String(), hooks
	return out, j.redact(err)
}

const notesFile = "NOTES.txt"

func withSource(file, content string) string {
	return "---\n# Source: " + file + "\n" + content + "\n"
}

func load(archive []byte) (*chart.Chart, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("it is not a chart's archive: %w", err)
	}
	if loaded.Metadata.Type == "library" {
		return nil, errors.New("a library chart cannot be installed")
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			return nil, fmt.Errorf("its archive lacks the dependency %s", wanted.Name)
		}
	}
	return loaded, nil
}

func mentionsAPIVersions(loaded *chart.Chart) bool {
	mentions := func(file *common.File) bool { return bytes.Contains(file.Data, []byte(".APIVersions")) }
	return slices.ContainsFunc(loaded.Templates, mentions) || slices.ContainsFunc(loaded.Dependencies(), mentionsAPIVersions)
}

// capabilities include the kinds of crds/, which exist by the time that anything else is applied.
func (j job) capabilities(loaded *chart.Chart, crds string) (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(j.KubeVersion)
	if err != nil {
		return nil, err
	}
	if wanted := loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.String()) {
		return nil, fmt.Errorf("it needs Kubernetes %s, and the cluster has %s", wanted, version)
	}
	if !j.IncludeCRDs {
		crds = ""
	}
	defined, err := definedVersions(crds)
	if err != nil {
		return nil, fmt.Errorf("crds/: %w", err)
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *version, slices.Concat(j.APIVersions, defined)
	return capabilities, nil
}

// templatePlace finds where an error arose. Helm names that first.
var templatePlace = regexp.MustCompile(`[\w.-]+(/[\w.-]+)*/templates/[\w./-]+(:\d+){0,2}`)

// redact keeps only the place of an error, if its text may quote a Secret.
func (j job) redact(err error) error {
	if err == nil || !j.Sensitive {
		return err
	}
	if place := templatePlace.FindString(err.Error()); place != "" {
		return errors.New("it fails at " + place + withheld)
	}
	return errors.New("it fails" + withheld)
}

const withheld = " (details are withheld, since it is given values from a Secret)"
