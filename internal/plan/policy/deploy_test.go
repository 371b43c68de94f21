package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
)

const placedComponents = `
components:
- {name: web, type: service, properties: {env: {a: 1, b: 2}, ports: [80, 81], big: 9007199254740993}, traits: [{type: scaler, properties: {n: 1, m: 2}}]}
- {name: web-admin, type: service}
- {name: db, type: store}
`

// place deploys the three components under policies named p0, p1 and so on, each given as "type: properties".
func place(t *testing.T, policies ...string) (lines []string, err error) {
	t.Helper()
	var deploy policy.Deploy
	text := placedComponents + "policies:\n"
	for i, p := range policies {
		policyType, properties, _ := strings.Cut(p, ": ")
		text += fmt.Sprintf("- {name: p%d, type: %s, properties: %s}\n", i, policyType, properties)
		deploy.Policies = append(deploy.Policies, fmt.Sprint("p", i))
	}
	var snapshot v1beta1.Snapshot
	if err := yaml.UnmarshalStrict([]byte(strings.NewReplacer("{n:", `{"n":`).Replace(text)), &snapshot.Application.Spec); err != nil {
		t.Fatal(err)
	}
	before := snapshot.DeepCopy()
	placed, err := deploy.Place(&snapshot, policy.Fleet{Members: func() ([]policy.Cluster, error) {
		return []policy.Cluster{{Name: "eu", Labels: map[string]string{"region": "eu"}}}, nil
	}})
	if diff := cmp.Diff(before, &snapshot); diff != "" {
		t.Errorf("the revision was changed:\n%s", diff)
	}
	for _, p := range placed {
		encoded, _ := json.Marshal(p.Component)
		lines = append(lines, fmt.Sprintf("%s/%s/%s %s", p.Placement.Cluster, p.Placement.Namespace, p.Placement.ReplicaKey, strings.ReplaceAll(string(encoded), `"`, "")))
	}
	return lines, err
}

func TestPlace(t *testing.T) {
	const onlyDB, db = `override: {selector: [db]}`, " {name:db,type:store}"
	for rule, tc := range map[string]struct{ policies, want []string }{
		"maps merge, lists and zeros replace, null removes, and numbers stay exact": {
			[]string{`override: {selector: [web], components: [{name: "^web$", properties: {env: {a: 0, b: null, c: ""}, ports: [90]}, traits: [{type: scaler, properties: {n: 3}}]}]}`},
			[]string{"local// {name:web,type:service,properties:{big:9007199254740993,env:{a:0,c:},ports:[90]},traits:[{type:scaler,properties:{m:2,n:3}}]}"},
		},
		"a component's name matches only that component": {
			[]string{`override: {selector: [web-admin], components: [{name: web, properties: {a: 1}}]}`},
			[]string{"local// {name:web-admin,type:service}"},
		},
		"even once an earlier override has left it out": {
			[]string{`override: {selector: [web-admin]}`, `override: {selector: [web-admin], components: [{name: web, properties: {a: 1}}]}`},
			[]string{"local// {name:web-admin,type:service}"},
		},
		"any other name is a pattern, and not anchored": {
			[]string{`override: {selector: [web-admin], components: [{name: admin, properties: {a: 1}}, {name: "web*", properties: {b: 2}}]}`},
			[]string{"local// {name:web-admin,type:service,properties:{a:1,b:2}}"},
		},
		"without a name, a type selects": {
			[]string{`override: {selector: [web-admin, db], components: [{type: store, traits: [{type: backup}]}]}`},
			[]string{"local// {name:web-admin,type:service}", "local// {name:db,type:store,traits:[{type:backup}]}"},
		},
		"another type replaces the component": {
			[]string{`override: {selector: [web], components: [{name: "^web$", type: job}]}`}, []string{"local// {name:web,type:job}"},
		},
		"overrides apply in order": {
			[]string{`override: {components: [{name: db, properties: {a: 1, b: 1}}]}`, `override: {selector: [db], components: [{name: db, properties: {b: 2}}]}`},
			[]string{"local// {name:db,type:store,properties:{a:1,b:2}}"},
		},
		"an empty selector keeps none": {[]string{`override: {selector: []}`}, nil},
		"topologies form a union": {
			[]string{onlyDB, `topology: {clusterLabelSelector: {}}`, `topology: {clusters: [eu]}`, `topology: {namespace: x}`},
			[]string{"local//" + db, "eu//" + db, "local/x/" + db},
		},
		"labels choose clusters":         {[]string{onlyDB, `topology: {clusterLabelSelector: {region: eu}}`}, []string{"eu//" + db}},
		"the hub cluster has its label":  {[]string{onlyDB, `topology: {clusterLabelSelector: {cluster.core.oam.dev/control-plane: "true"}}`}, []string{"local//" + db}},
		"clusterSelector needs its gate": {[]string{onlyDB, `topology: {clusterSelector: {region: eu}}`}, []string{"local//" + db}},
		"no match may be allowed":        {[]string{`topology: {clusterLabelSelector: {region: mars}, allowEmpty: true}`}, nil},
		"replication comes last":         {[]string{`replication: {keys: [a, b]}`, onlyDB}, []string{"local//a" + db, "local//b" + db}},
	} {
		t.Run(rule, func(t *testing.T) {
			got, err := place(t, tc.policies...)
			if diff := cmp.Diff(tc.want, got); diff != "" || err != nil {
				t.Errorf("error %v; placed (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestPlaceNamesTheFault(t *testing.T) {
	for given, want := range map[string]string{
		`override: {components: [{name: "("}]}`:            "components[0].name",
		`override: {components: [{title: web}]}`:           "title",
		`override: {components: [{name: wbe}]}`:            `"wbe" matches no component`,
		`topology: {clusterLabelSelector: {region: mars}}`: "set allowEmpty",
		`topology: {clusters: local}`:                      "clusters",
		`replication: {keys: [a], selector: [typo]}`:       "matches no component",
		`replication: {keys: []}`:                          "keys is empty",
	} {
		if _, err := place(t, given); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `policy "p0"`) {
			t.Errorf("%s gives %v; want an error with the policy's name and %q", given, err, want)
		}
	}
}
