package delivery_test

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func properties(text string) *runtime.RawExtension {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(fmt.Sprintf("fixture %s: %v", text, err))
	}
	return &runtime.RawExtension{Raw: data}
}

func component(name, definition, parameters string, traits ...v1beta1.Trait) v1beta1.Component {
	return v1beta1.Component{Name: name, Type: definition, Properties: properties(parameters), Traits: traits}
}

func trait(definition, parameters string) v1beta1.Trait {
	return v1beta1.Trait{Type: definition, Properties: properties(parameters)}
}

func after(c v1beta1.Component, dependencies ...string) v1beta1.Component {
	c.DependsOn = dependencies
	return c
}

// web gives a Deployment and a Service, both of its name.
func web(name, image string, traits ...v1beta1.Trait) v1beta1.Component {
	return component(name, "webservice", fmt.Sprintf(`{image: %q, ports: [{port: 80, expose: true}]}`, image), traits...)
}

// objects gives the manifests, each written as a YAML flow mapping.
func objects(name string, manifests ...string) v1beta1.Component {
	return component(name, "k8s-objects", "{objects: ["+strings.Join(manifests, ", ")+"]}")
}

func configMap(name, data string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: %s}`, name, data)
}

func configMaps(prefix string, count int) []string {
	manifests := make([]string, count)
	for i := range manifests {
		manifests[i] = configMap(fmt.Sprintf("%s-%d", prefix, i), "{}")
	}
	return manifests
}

func configMapIn(namespace, name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}}`, namespace, name)
}

func serviceAccount(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}`, name)
}

func secret(name, content string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, %s}`, name, content)
}

// deployment gives a Deployment whose pod has those fields.
func deployment(name, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {
		selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%[2]s}}}}`, name, pod)
}

// crd gives the kind Widget in a group, with those properties under spec.
func crd(group, spec string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s}, spec: {
		group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%[2]s}}}}}}]}}`, group, spec)
}

// note gives one ConfigMap of its name, with the key "text".
func note(name, text string) v1beta1.Component {
	return objects(name, configMap(name, fmt.Sprintf("{text: %q}", text)))
}

// store gives five objects from three components and four traits, as the benchmark's Application does.
func store(name, image string) []v1beta1.Component {
	return []v1beta1.Component{
		component(name+"-front", "webservice", fmt.Sprintf(
			`{image: %q, cpu: "0.1", memory: 128Mi, ports: [{port: 3000, expose: true}], env: [{name: STORE, value: %s}]}`, image, name),
			trait("scaler", `{replicas: 3}`),
			trait("sidecar", `{name: metrics, image: "metrics:1", args: [--port, "9100"]}`),
			trait("labels", `{tier: front}`)),
		component(name+"-mail", "worker", `{image: "mail:1", cmd: [send, all]}`, trait("env", `{env: {OUTBOX: orders}}`)),
		objects(name+"-base", configMap(name+"-base", `{language: en}`), serviceAccount(name)),
	}
}

// define creates or replaces a ComponentDefinition in the scene's namespace.
func (s *scene) define(name, template string) {
	s.Helper()
	definition := &v1beta1.ComponentDefinition{ObjectMeta: s.meta(name)}
	spec := v1beta1.ComponentDefinitionSpec{
		Workload:  v1beta1.WorkloadDescriptor{Type: "autodetects.core.oam.dev"},
		Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}},
	}
	if s.exists(definition) {
		env.Update(s, definition, func() { definition.Spec = spec })
		return
	}
	definition.Spec = spec
	s.create(definition)
}

// greeting is a template for one ConfigMap, whose text is the word and then the parameter "who".
func greeting(word string) string {
	return `parameter: who: string
output: {apiVersion: "v1", kind: "ConfigMap", data: text: "` + word + ` \(parameter.who)"}
`
}

func greet(who string) v1beta1.Component { return component("card", "greeting", "{who: "+who+"}") }
