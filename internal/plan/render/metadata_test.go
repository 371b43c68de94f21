package render_test

import (
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

func TestSystemLabels(t *testing.T) {
	const shared = `app.oam.dev/name: shop, app.oam.dev/namespace: ns, app.oam.dev/component: web, app.oam.dev/appRevision: shop-v3,
		app.oam.dev/app-revision-hash: abc, app.oam.dev/cluster: "", app.oam.dev/revision: "", `
	got := objects(t, input(workload+output, output))
	for i, want := range []string{
		"{name: web, namespace: ns, labels: {" + shared + "app.oam.dev/resourceType: WORKLOAD, workload.oam.dev/type: c}}",
		"{name: o, namespace: ns, labels: {" + shared + "app.oam.dev/resourceType: TRAIT, trait.oam.dev/type: AuxiliaryWorkload, trait.oam.dev/resource: o}}",
		"{name: o, namespace: ns, labels: {" + shared + "app.oam.dev/resourceType: TRAIT, trait.oam.dev/type: t, trait.oam.dev/resource: o}}",
	} {
		expect(t, "metadata", asYAML(t, want), asYAML(t, got[i].Object["metadata"]))
	}
}

func TestTheComponentRevisionLabelCanBeOmitted(t *testing.T) {
	result, err := render.New(cueeval.NewInProcess(), render.Options{OmitComponentRevisionLabel: true}).Component(t.Context(), input(workload, ""))
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := result.Objects[0].GetLabels()[oam.LabelComponentRevision]; ok {
		t.Error("the label is there")
	}
}

func TestPropagation(t *testing.T) {
	in := input(workload+`output: metadata: {
		labels: {both: "template", filtered: "template", number: 1, "app.oam.dev/name": "template"}
		annotations: {both: "template", filtered: "template", "mizzen.dev/own": "template"}
	}`, "")
	in.Application.Labels = map[string]string{
		"both": "app", "filtered": "app", "spaced": "app", oam.LabelComponent: "app",
		"mizzen.dev/a": "app", "shard.mizzen.dev/a": "app", "notmizzen.dev/a": "app",
	}
	in.Application.Annotations = map[string]string{
		"both": "app", "spaced": "app", "mizzen.dev/a": "app", "kubectl.kubernetes.io/last-applied-configuration": "app",
		oam.AnnotationInplaceUpgrade: "app", oam.AnnotationFilterLabels: "filtered, spaced", oam.AnnotationFilterAnnotations: "filtered, spaced",
	}
	before := in.Application.DeepCopy()
	got := objects(t, in)[0]
	for key, want := range map[string]string{
		"both": "app", "filtered": "template", "spaced": "", "number": "1", oam.LabelAppName: "shop", oam.LabelComponent: "web",
		"mizzen.dev/a": "", "shard.mizzen.dev/a": "", "notmizzen.dev/a": "app",
	} {
		expect(t, "label "+key, want, got.GetLabels()[key])
	}
	expect(t, "annotations", map[string]string{"both": "app", "spaced": "app", "mizzen.dev/own": "template"}, got.GetAnnotations())
	expect(t, "the Application", before, in.Application)
}

func TestPlacement(t *testing.T) {
	const own = `outputs: o: metadata: {namespace: "own", labels: "app.oam.dev/cluster": "us"}`
	placed := render.Placement{Cluster: "eu", Namespace: "prod"}
	for name, tc := range map[string]struct {
		source           string
		placement        render.Placement
		controlPlaneOnly bool
		want             string
	}{
		"the Application's namespace is the default":       {"", render.Placement{}, false, "/ns"},
		"the template may choose":                          {own, render.Placement{}, false, "us/own"},
		"a placement gives both":                           {"", placed, false, "eu/prod"},
		"a placement overrides the namespace, not cluster": {own, placed, false, "us/prod"},
		"controlPlaneOnly overrides all":                   {own, placed, true, "local/ns"},
	} {
		in := input(workload, output+tc.source)
		in.Placement, traitSpec(&in).ControlPlaneOnly = tc.placement, tc.controlPlaneOnly
		got := objects(t, in)[1]
		expect(t, name, tc.want, got.GetLabels()[oam.LabelCluster]+"/"+got.GetNamespace())
	}
}

// The names are those that vela-core at 5a44b5f1 gave these objects.
func TestGeneratedNamesAreVelaCores(t *testing.T) {
	in := input(workload+`outputs: {
		"objects-1": {apiVersion: "v1", kind: "ConfigMap", data: a: "b"}
		"objects-2": {apiVersion: "v1", kind: "Service", metadata: labels: x: "z", spec: ports: [{port: 80}]}
	}`, "")
	in.Application.Name, in.Application.Labels, in.Component.Name = "app", map[string]string{"team": "a"}, "d"
	got := objects(t, in)
	expect(t, "names", []string{"d-auxiliaryworkload-56bd99df49", "d-auxiliaryworkload-568cb78665"}, []string{got[1].GetName(), got[2].GetName()})
}

func TestATraitThatManagesTheWorkload(t *testing.T) {
	const ref = "{apiVersion: v1, kind: W, name: web}"
	for path, want := range map[string]string{
		"spec.ref":            "{ref: " + ref + "}",
		"spec.targets[0].ref": "{targets: [{ref: " + ref + "}]}",
		"spec[a.b/c]":         "{a.b/c: " + ref + "}",
	} {
		in := input(workload, output)
		traitSpec(&in).ManageWorkload, traitSpec(&in).WorkloadRefPath = true, path
		got := objects(t, in)
		expect(t, "number of objects", 1, len(got))
		expect(t, "label", "true", got[0].GetLabels()[oam.LabelManageWorkload])
		expect(t, path, asYAML(t, want), asYAML(t, got[0].Object["spec"]))
	}
}

func TestOnlyRepeatedTraitsAreIndexed(t *testing.T) {
	in := input(workload, output)
	in.Component.Traits = []v1beta1.Trait{{Type: "t"}, {Type: "t@v1"}, {Type: "t"}}
	var indexes []string
	for _, obj := range objects(t, in) {
		indexes = append(indexes, obj.GetAnnotations()[oam.AnnotationTraitIndex])
	}
	expect(t, "indexes", []string{"", "0", "", "2"}, indexes)
}

func TestNamesOfSecretOutputsAreKeyed(t *testing.T) {
	const configMap, secret = `{apiVersion: "v1", kind: "ConfigMap", data: a: "b"}`, `{apiVersion: "v1", kind: "Secret", stringData: a: "b"}`
	for name, tc := range map[string]struct {
		output                      string
		sensitive, delivered, keyed bool
	}{
		"an ordinary object has vela-core's name": {output: configMap},
		"a Secret":                            {output: secret, keyed: true},
		"an object with a secret input":       {output: configMap, sensitive: true, keyed: true},
		"a Secret that exists keeps its name": {output: secret, delivered: true},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(workload+"outputs: o: "+tc.output, "")
			want := objects(t, in)[1].GetName()
			in.Sensitive = tc.sensitive
			in.KeyedHash = func(string, string) (string, error) { return "id-00000000000000", nil }
			in.HasObject = func(_, name string) bool { return tc.delivered && name == want }
			got := objects(t, in)[1].GetName()
			if tc.keyed {
				want = "web-auxiliaryworkload-4444444444"
			}
			expect(t, "the name", want, got)
		})
	}
}
