package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"mizzen.dev/mizzen/hack/localchart"
	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
	"mizzen.dev/mizzen/hack/simnode"
)

// memberKubeconfig is where the multi-cluster suite looks for its member.
const memberKubeconfig = "/tmp/worker.kubeconfig"

// rig is the clusters and programs of one run of a suite.
type rig struct {
	options
	suite *suite
	group *procgroup.Group
	hub   *localcluster.Cluster
	// logs is kept after the run. state, which has the clusters' keys and data, is not.
	logs, state string
	processes   atomic.Int32
}

// runSuite starts clusters for a suite, and returns a result for each of its specs that is in focus.
func runSuite(ctx context.Context, opts options, s *suite, setup localchart.Setup, known differences) ([]result, error) {
	r := &rig{options: opts, suite: s, logs: filepath.Join(opts.dir, s.name+"-"+string(setup))}
	r.state = filepath.Join(r.logs, "state")
	defer os.RemoveAll(r.state) //nolint:errcheck // it is in the temporary folder
	group, ctx, err := procgroup.New(ctx, r.logs)
	if err != nil {
		return nil, err
	}
	defer group.Stop()
	r.group = group

	r.hub, err = r.startCluster(ctx, "hub")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(setup.Start(ctx, group, r.hub, opts.from, s.values()), r.linkPrograms()); err != nil {
		return nil, err
	}
	// A spec seldom says why an Application has failed, and then deletes it.
	events := r.hub.Command(filepath.Join(r.assets, "kubectl"), "get", "events", "--all-namespaces", "--watch", "--field-selector=involvedObject.kind=Application")
	if err := errors.Join(group.Start("events", events), localcluster.Await(ctx, "the definitions' revisions", r.hasSettled)); err != nil {
		return nil, err
	}
	if s.hasMember {
		// A spec tells the clusters apart by the addresses of their Services.
		member, err := r.startCluster(ctx, "member", "--service-cluster-ip-range=10.97.0.0/16")
		if err != nil {
			return nil, err
		}
		if err := os.Symlink(member.Kubeconfig, memberKubeconfig); err != nil {
			return nil, fmt.Errorf("the suite needs this very path, so remove it if no other run is under way: %w", err)
		}
		defer os.Remove(memberKubeconfig) //nolint:errcheck // the next run would tell
		go wait.UntilWithContext(ctx, r.releaseStranded, 10*time.Second)
	}
	return r.runSpecs(ctx, setup, known)
}

func (r *rig) startCluster(ctx context.Context, name string, apiServerArgs ...string) (*localcluster.Cluster, error) {
	cluster, err := localcluster.Start(ctx, r.group, localcluster.Options{Name: name, Assets: r.assets, Dir: filepath.Join(r.state, name), APIServerArgs: apiServerArgs})
	if err != nil {
		return nil, err
	}
	nodes, err := simnode.Register(ctx, cluster.Config, 1)
	if err != nil {
		return nil, err
	}
	nodes.ReadyAfter, nodes.FailsAfter = readyAfter, failsAfter
	go nodes.Run(ctx)
	return cluster, nil
}

// releaseStranded ends the deletion of the Application that one spec leaves behind, with an object on a cluster that is no longer
// a member. Mizzen waits for an administrator there, and the suite would wait five minutes for Mizzen.
func (r *rig) releaseStranded(context.Context) {
	const name = "app-disconnection-test"
	deleted := `--output=jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.namespace}`
	// After a failure, the next try will do.
	namespaces, _ := r.hub.Kubectl("get", "applications", "--all-namespaces", "--field-selector=metadata.name="+name, deleted)
	for namespace := range strings.FieldsSeq(namespaces) {
		_, _ = r.hub.Kubectl("patch", "application", name, "--namespace="+namespace, "--type=merge", `--patch={"metadata": {"finalizers": null}}`)
	}
}

// hasSettled fails while the controller is still busy with the chart's definitions. The specs allow it little time for their own.
func (r *rig) hasSettled(context.Context) error {
	const each = `--output=jsonpath={range .items[*]}{.metadata.name}={.status.latestRevision.name};{end}`
	listed, err := r.hub.Kubectl("get", "componentdefinitions,traitdefinitions,policydefinitions,workflowstepdefinitions", "--namespace="+localchart.Namespace, each)
	if err == nil && strings.Contains(listed, "=;") {
		err = fmt.Errorf("some have none: %s", listed)
	}
	return err
}

func (r *rig) programs() string { return filepath.Join(r.state, "bin") }

func (r *rig) linkPrograms() error {
	err := os.MkdirAll(r.programs(), 0o700)
	for name, path := range map[string]string{"kubectl": filepath.Join(r.assets, "kubectl"), "vela": r.vela, "helm": r.helm} {
		path, absErr := filepath.Abs(path)
		err = errors.Join(err, absErr, os.Symlink(path, filepath.Join(r.programs(), name)))
	}
	return err
}

func (r *rig) runSpecs(ctx context.Context, setup localchart.Setup, known differences) (results []result, err error) {
	all, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := known.requireSpecs(r.suite.name, all); err != nil {
		return nil, err
	}
	var chosen []spec
	for _, s := range withSequences(all, func(s spec) bool { return r.focus.MatchString(s.String()) }) {
		if known.leavesOut(s, localcluster.IsOffline()) {
			results = append(results, result{spec: s, leftOut: true})
		} else {
			chosen = append(chosen, s)
		}
	}
	ran, err := r.runBatches(ctx, chosen)
	if err != nil {
		return nil, err
	}
	// Many specs allow only 10 s, which a busy machine can miss. So a surprise gets a second try, which the report tells of.
	again, err := r.runBatches(ctx, withSequences(chosen, func(s spec) bool {
		return !ran[s.String()].passed && !known.expectsFailure(s, setup)
	}))
	for _, s := range chosen {
		first := ran[s.String()]
		if second := again[s.String()]; second.passed && !first.passed {
			first.passed, first.retried = true, true
		}
		results = append(results, first)
	}
	return results, err
}

// withSequences returns the specs that are picked, and those that they cannot run without.
func withSequences(all []spec, isPicked func(spec) bool) []spec {
	picked := sets.New[string]()
	for _, s := range all {
		if isPicked(s) {
			picked.Insert(s.sequence())
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s spec) bool { return !picked.Has(s.sequence()) })
}

func (r *rig) runBatches(ctx context.Context, specs []spec) (map[string]result, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	batches := r.suite.batches(specs)
	ofBatch := make([][]result, len(batches))
	processes, ctx := errgroup.WithContext(ctx)
	processes.SetLimit(r.parallel)
	for i, batch := range batches {
		processes.Go(func() (err error) {
			ofBatch[i], err = r.runBatch(ctx, batch)
			return err
		})
	}
	err := processes.Wait()
	results := map[string]result{}
	for _, each := range slices.Concat(ofBatch...) {
		results[each.spec.String()] = each
	}
	return results, err
}
