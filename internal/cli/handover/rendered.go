package handover

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/yaml"
)

// omittableTemplates are those of the chart's templates that heed the value omitObjects.
var omittableTemplates = []string{"definitions.yaml", "deny-list.yaml", "views.yaml"}

// rendered is what the upgrade would install if nothing were omitted.
type rendered struct {
	objects, omittable manifest
	controller         *controller
}

func render(request Request, values map[string]any) (*rendered, error) {
	// Through a file's text, so that each value has the type that Helm will give it.
	text, err := yaml.Marshal(values)
	if err != nil {
		return nil, err
	}
	values, err = loader.LoadValues(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	version, err := common.ParseKubeVersion(request.KubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	release := common.ReleaseOptions{Name: request.Release.Name, Namespace: request.Release.Namespace, IsUpgrade: true}
	top, err := valuesutil.ToRenderValues(request.Chart, values, release, capabilities)
	if err != nil {
		return nil, err
	}
	files, err := engine.Render(request.Chart, top)
	if err != nil {
		return nil, err
	}

	r := &rendered{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Ext(name) != ".yaml" {
			continue
		}
		objects, err := parseManifest(files[name], request.Release)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		r.objects = append(r.objects, objects...)
		if slices.Contains(omittableTemplates, path.Base(name)) {
			r.omittable = append(r.omittable, objects...)
		}
	}
	deployments, err := r.objects.deployments()
	r.controller = controllerAmong(deployments)
	if err == nil && r.controller == nil {
		err = errors.New("it has no Deployment of the master")
	}
	return r, err
}
