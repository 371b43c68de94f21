// Package realcharts_test installs, upgrades, rolls back and removes third-party charts with Mizzen and with a real helm, and compares
// what they do. Each has an API server to itself, so that names can be the same. docs/development.md says how to run it.
package realcharts_test

import (
	"os"
	"slices"
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

const chartsVariable, helmVariable = "MIZZEN_CHARTS", "MIZZEN_HELM"

// step is what happens to a Helm release.
type step string

const install, upgrade, rollback, uninstall step = "install", "upgrade", "rollback", "uninstall"

var steps = []step{install, upgrade, rollback, uninstall}

// The users that charts are installed as, who have the ClusterRoles cluster-admin and admin.
const clusterAdmin, namespaceAdmin = "cluster-admin", "namespace-admin"

// release is one chart, as both tools install it.
type release struct {
	*chart
	namespace, user string
}

// suite has what all charts share.
type suite struct {
	helm             helmBinary
	ofHelm, ofMizzen *cluster
}

func TestChartsAreInstalledAsByHelm(t *testing.T) {
	folder, binary := os.Getenv(chartsVariable), os.Getenv(helmVariable)
	if folder == "" || binary == "" {
		t.Skipf("%s names no folder of charts, or %s no helm", chartsVariable, helmVariable)
	}
	names := chartsIn(t, folder)
	wire := newTripwire(t)
	s := &suite{
		helm:   helmBinary{path: binary, environment: wire.environment()},
		ofHelm: newCluster(t, wire, testenv.Options{}), ofMizzen: newCluster(t, wire, testenv.Options{Definitions: true}),
	}
	s.ofMizzen.ManagerEnv = wire.environment()
	s.ofMizzen.StartManager(t, s.ofMizzen.User(t, controllerUser, "system:masters"))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			c := publishChart(t, folder, name)
			c.random = s.helm.randomFields(t, c)
			var staysInNamespace bool
			t.Run(clusterAdmin, func(t *testing.T) { staysInNamespace = s.compare(t, release{c, name, clusterAdmin}) })
			if staysInNamespace {
				t.Run(namespaceAdmin, func(t *testing.T) { s.compare(t, release{c, name + "-team", namespaceAdmin}) })
			}
		})
	}
}

// compare takes a release through each step with both tools. It reports whether Helm has made nothing outside the release's namespace.
func (s *suite) compare(t *testing.T, r release) (staysInNamespace bool) {
	helm, mizzen := s.ofHelm.observe(t, r), s.ofMizzen.observe(t, r)
	app := newApplication(t, s.ofMizzen, r)
	for _, step := range steps {
		s.helm.do(t, s.ofHelm, r, step)
		app.do(t, step)
		want := helm.outcome(t, step)
		// Pruning goes on after the Application is ready.
		var differences []string
		waitBriefly(t, func() bool {
			app.confirmDeletions(t)
			differences = compareOutcomes(r.chart, step, want, mizzen.outcome(t, step))
			return len(differences) == 0
		})
		if step != uninstall {
			differences = append(differences, compareRecords(helm.record(t, s.helm), mizzen.record(t, s.helm))...)
			app.requireSettled(t)
		}
		for _, difference := range differences {
			t.Errorf("%s: %s", step, difference)
		}
		t.Logf("%s: %d objects, %d hooks", step, len(want.objects), len(want.hooks))
	}
	for _, side := range []*cluster{s.ofHelm, s.ofMizzen} {
		if left := side.recordsOf(t, r); len(left) > 0 {
			t.Errorf("%s has left the records %q", uninstall, left)
		}
	}
	return !slices.ContainsFunc(helm.creations(t), func(c creation) bool { return c.object.GetNamespace() != r.namespace })
}
