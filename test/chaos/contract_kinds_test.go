package chaos_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/test/testenv"
)

// setting is one field that a manifest may have, or one element of a list that is keyed by name.
type setting struct {
	path string
	// element is the name of the list's element, if it is one.
	element string
	// values are in YAML. They exclude each other, so none has a field that could stay beside another.
	values []string
	// immutable settings are not edited by hand.
	immutable bool
}

func field(path string, values ...string) setting { return setting{path: path, values: values} }

func element(path, name string, values ...string) setting {
	return setting{path: path, element: name, values: values}
}

// set gives the object one of the values.
func (s setting) set(t testing.TB, object *unstructured.Unstructured, choice int) {
	t.Helper()
	var value any
	testenv.Must(t, utilyaml.Unmarshal([]byte(s.values[choice]), &value))
	if s.element != "" {
		value.(map[string]any)["name"] = s.element
		found, _ := fields.GetPath(object.Object, s.path)
		list, _ := found.([]any)
		if i := slices.IndexFunc(list, func(e any) bool { return e.(map[string]any)["name"] == s.element }); i >= 0 {
			list[i] = value
		} else {
			list = append(list, value)
		}
		value = list
	}
	testenv.Must(t, fields.SetPath(object.Object, s.path, value))
}

// subject is a kind of object, and what can be done to it.
type subject struct {
	// base is what every manifest has. GROUP and VERSION stand for those of a custom kind.
	base string
	// rendered come and go with releases. additions are only ever written by others.
	rendered, additions []setting
}

const (
	podPath       = "spec.template.spec."
	containerPath = podPath + "containers[0]."
	podTemplate   = "template: {metadata: {labels: {app: it}}, spec: {containers: [{name: main, image: \"it:1\"}]}}"
	// The test has no workload controllers.
	workloadMetadata = "metadata: {name: it, labels: {app: it}, annotations: {app.oam.dev/disable-health-check: \"true\"}}"
)

var (
	ofMetadata = []setting{field("metadata.labels.tier", "front", "back"), field("metadata.annotations.note", "one", "two")}
	toMetadata = []setting{field("metadata.labels.theirs", "x"), field("metadata.annotations.theirs", "x")}

	ofPods = []setting{
		element(containerPath+"env", "A", "{value: one}", "{value: two}", "{valueFrom: {fieldRef: {fieldPath: metadata.name}}}", "{valueFrom: {secretKeyRef: {name: s, key: k}}}"),
		element(containerPath+"env", "B", "{value: one}", "{valueFrom: {configMapKeyRef: {name: c, key: k}}}"),
		element(containerPath+"ports", "web", "{containerPort: 80}", "{containerPort: 81}"),
		element(podPath+"volumes", "data", "{emptyDir: {}}", "{secret: {secretName: s}}", "{configMap: {name: c}}"),
		element(podPath+"initContainers", "init", "{image: \"init:1\"}", "{image: \"init:2\"}"),
		field(containerPath+"args", "[one]", "[one, two]"),
		field(containerPath+"livenessProbe", "{httpGet: {port: 80}}", "{tcpSocket: {port: 80}}", "{exec: {command: [ok]}}"),
		field(containerPath+"lifecycle", "{preStop: {exec: {command: [ok]}}}", "{preStop: {sleep: {seconds: 1}}}"),
		field(containerPath+"resources.limits.cpu", "100m", "\"0.5\""),
		field(podPath+"serviceAccountName", "one", "two"),
		field(podPath+"nodeSelector", "{disk: ssd}", "{disk: ssd, zone: a}"),
		field(podPath+"tolerations", "[]", "[{operator: Exists}]"),
		field(podPath+"securityContext.runAsUser", "1", "2"),
	}
	toPods = []setting{
		element(containerPath+"env", "THEIRS", "{value: x}"),
		element(podPath+"volumes", "theirs", "{emptyDir: {}}"),
		field(podPath+"securityContext.fsGroup", "7"),
		field("spec.template.metadata.annotations.restarted", "now"),
	}
)

// subjects are by kind.
var subjects = map[string]subject{
	"Deployment": {
		base: "{apiVersion: apps/v1, kind: Deployment, " + workloadMetadata + ", spec: {selector: {matchLabels: {app: it}}, " + podTemplate + "}}",
		rendered: slices.Concat(ofMetadata, ofPods, []setting{
			field("spec.replicas", "2", "0"), field("spec.strategy", "{type: Recreate}", "{type: RollingUpdate, rollingUpdate: {maxSurge: 3}}"),
		}),
		additions: slices.Concat(toMetadata, toPods, []setting{field("spec.minReadySeconds", "7")}),
	},
	"StatefulSet": {
		base: "{apiVersion: apps/v1, kind: StatefulSet, " + workloadMetadata + ", spec: {selector: {matchLabels: {app: it}}, " + podTemplate + "}}",
		rendered: slices.Concat(ofMetadata, ofPods, []setting{
			field("spec.replicas", "2", "3"), field("spec.updateStrategy", "{type: OnDelete}", "{type: RollingUpdate, rollingUpdate: {partition: 1}}"),
		}),
		additions: slices.Concat(toMetadata, toPods),
	},
	"Job": {
		base: "{apiVersion: batch/v1, kind: Job, " + workloadMetadata + ", spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: \"it:1\"}]}}}}",
		rendered: slices.Concat(ofMetadata, []setting{
			field("spec.backoffLimit", "1", "2"), field("spec.ttlSecondsAfterFinished", "1000", "2000"),
			{path: containerPath + "args", values: []string{"[one]", "[two]"}, immutable: true},
		}),
		additions: toMetadata,
	},
	"Service": {
		base: "{apiVersion: v1, kind: Service, metadata: {name: it}, spec: {ports: [{name: main, port: 1}]}}",
		rendered: slices.Concat(ofMetadata, []setting{
			element("spec.ports", "web", "{port: 80, targetPort: 8080}", "{port: 80, targetPort: 9090}", "{port: 81, targetPort: 8080}"),
			field("spec.selector", "{app: it}", "{app: it, track: canary}"), field("spec.sessionAffinity", "ClientIP", "None"), field("spec.type", "NodePort", "ClusterIP"),
		}),
		additions: append([]setting{element("spec.ports", "theirs", "{port: 7}")}, toMetadata...),
	},
	"Role": {
		base: "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: it}}",
		rendered: append([]setting{field("rules", "[]", "[{apiGroups: [''], resources: [pods], verbs: [get]}]",
			"[{apiGroups: [''], resources: [pods], verbs: [get], resourceNames: [one]}]")}, ofMetadata...),
		additions: toMetadata,
	},
	"RoleBinding": {
		base:      "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: it}, roleRef: {kind: ClusterRole, name: view}}",
		rendered:  append([]setting{field("subjects", "[]", "[{kind: User, name: one}]", "[{kind: User, name: one}, {kind: Group, name: all}]")}, ofMetadata...),
		additions: toMetadata,
	},
	"NetworkPolicy": {
		base: "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: it}, spec: {policyTypes: [Ingress]}}",
		rendered: slices.Concat(ofMetadata, []setting{
			field("spec.ingress", "[]", "[{}]", "[{ports: [{port: 80}]}]"), field("spec.podSelector", "{}", "{matchLabels: {app: it}}"),
		}),
		additions: toMetadata,
	},
	"Widget": {
		base: "{apiVersion: GROUP/VERSION, kind: Widget, metadata: {name: it}, spec: {size: 1}}",
		rendered: slices.Concat(ofMetadata, []setting{
			field("spec.colour", "red", "blue"), field("spec.tags", "[]", "[a]", "[a, b]"), field("spec.source", "{git: {url: x}}", "{oci: {url: x}}"),
			element("spec.parts", "wheel", "{count: 1}", "{count: 2}"), {path: "spec.late", values: []string{"one", "two"}, immutable: true},
		}),
		additions: append([]setting{element("spec.parts", "theirs", "{count: 7}")}, toMetadata...),
	},
}

// widgetCRD has a union that only a rule describes. The field spec.late comes with an upgrade.
func widgetCRD(group string) string {
	const place = "{type: object, properties: {url: {type: string}, depth: {type: integer, default: 1}}}"
	return strings.NewReplacer("GROUP", group, "PLACE", place).Replace(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.GROUP}, spec: {
  group: GROUP, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
    size: {type: integer}, colour: {type: string, default: grey}, tags: {type: array, items: {type: string}},
    source: {type: object, properties: {git: PLACE, oci: PLACE}, x-kubernetes-validations: [{rule: "has(self.git) != has(self.oci)"}]},
    parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
      items: {type: object, required: [name], properties: {name: {type: string}, count: {type: integer}}}}}}}}}}]}}`)
}

var subjectKinds = slices.Sorted(maps.Keys(subjects))
