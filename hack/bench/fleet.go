package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

const (
	fleetCount = 50
	// membersGCPercent trades this process's memory for CPU, which it shares with the controller.
	membersGCPercent = 400
	// everyMember is merged into each Application of a fleet.
	everyMember = `{"spec": {"policies": [{"name": "fleet", "type": "topology", "properties": {"clusterLabelSelector": {"` + fleetLabel + `": "true"}}}]}}`
)

// fleetSizes is the flag -members, in ascending order.
type fleetSizes []int

func (s *fleetSizes) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(*s)), "[]"), " ", ",")
}

func (s *fleetSizes) Set(text string) error {
	*s = nil
	for part := range strings.SplitSeq(text, ",") {
		members, err := strconv.Atoi(part)
		if err != nil || members < deadOneIn {
			return fmt.Errorf("%q is not a number of %d or more", part, deadOneIn)
		}
		*s = append(*s, members)
	}
	slices.Sort(*s)
	return nil
}

// fleetCost is what one release of all Applications took. A placement is one Application on one member.
type fleetCost struct {
	took time.Duration
	// These are for each placement. membersCPU includes the driver's.
	cpu, membersCPU time.Duration
	requests        float64
}

type fleetResults struct {
	create, update fleetCost
	peakBytes      int64
	largest        recordSizes
	// These are taken with the largest fleet only.
	idleMemberBytes int64
	outage          fleetCost
}

// fleet delivers each Application to every member of fleets of several sizes.
func fleet(ctx context.Context, o options) ([]table, error) {
	count := cmp.Or(o.count, fleetCount)
	defer debug.SetGCPercent(debug.SetGCPercent(membersGCPercent))
	var all []*fleetResults
	for _, members := range o.members {
		mizzen := o.mizzen()
		mizzen.name, mizzen.flags = fmt.Sprintf("Mizzen with %d members", members), append(mizzen.flags, "--enable-cluster-gateway")
		if o.profiles != "" {
			mizzen.profiles = filepath.Join(o.profiles, strconv.Itoa(members))
		}
		err := withEnvironment(ctx, o.assets, mizzen, func(ctx context.Context, r *environment) error {
			run := &fleetRun{environment: r, shops: names("shop", 0, count)}
			defer func() { run.members.close() }()
			got, err := run.measure(ctx, members, members == slices.Max(o.members))
			all = append(all, got)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return fleetTables(o, count, all), nil
}

// fleetRun measures one fleet.
type fleetRun struct {
	*environment
	shops      []string
	members    members
	records    *recordWatch
	controller *controller
}

func (r *fleetRun) measure(ctx context.Context, members int, isLargest bool) (*fleetResults, error) {
	idleMemberBytes, err := r.join(ctx, members)
	if err != nil {
		return nil, err
	}
	defer r.controller.stop()
	got := &fleetResults{idleMemberBytes: idleMemberBytes}
	r.records, err = watchRecords(ctx, r.dynamic)
	if err != nil {
		return nil, err
	}
	got.create, err = r.release(ctx, "create", 1, r.members)
	if err != nil {
		return nil, err
	}
	got.update, err = r.release(ctx, "update", 2, r.members)
	if err == nil && isLargest {
		got.outage, err = r.releaseInOutage(ctx, 3)
	}
	got.peakBytes, got.largest = r.controller.peak.Load(), r.records.largest()
	r.controller.profile(ctx, "heap", "heap?gc=1")
	return got, err
}

// join starts the members and the controller. It returns the memory that each member has added to a controller at rest, once
// it has one Application, and so its discovery and its watches.
func (r *fleetRun) join(ctx context.Context, members int) (bytesEach int64, err error) {
	c, baseBytes, err := r.warmUp(ctx, 1)
	if err != nil {
		return 0, err
	}
	r.members, err = joinMembers(ctx, r.cluster.Config, members)
	if err == nil {
		err = r.deliverToEveryMember(ctx, c)
	}
	c.stop()
	if err != nil {
		return 0, err
	}
	r.controller, _, err = r.timeRestart(ctx, 1)
	if err != nil {
		return 0, err
	}
	if err := r.controller.awaitLowCPU(ctx); err != nil {
		r.controller.stop()
		return 0, err
	}
	bytesEach = (r.controller.memory() - baseBytes) / int64(members)
	r.controller.profile(ctx, "idle-heap", "heap?gc=1")
	return bytesEach, nil
}

// deliverToEveryMember gives all later Applications a topology, and delivers the first of them.
func (r *fleetRun) deliverToEveryMember(ctx context.Context, c *controller) error {
	shop, err := jsonpatch.MergePatch([]byte(r.shop), []byte(everyMember))
	if err != nil {
		return err
	}
	r.shop = string(shop)
	// A step chooses among the members that the controller has heard of.
	if err := c.await(ctx, idlePoll, func(progress) bool { return r.members.wereProbed() }); err != nil {
		return err
	}
	_, err = r.rollOut(ctx, names(warmPrefix, 1, 2), 1)
	return err
}

// releaseInOutage releases once status shows the dead members as such.
func (r *fleetRun) releaseInOutage(ctx context.Context, version int) (fleetCost, error) {
	living := r.members.killSome()
	if err := r.records.awaitHealthy(ctx, r.shops, version-1, len(living)); err != nil {
		return fleetCost{}, err
	}
	if err := r.controller.awaitIdle(ctx, 0); err != nil {
		return fleetCost{}, err
	}
	return r.release(ctx, "outage", version, living)
}

// release times a version of all Applications, until status shows it healthy on the living members. It counts until the controller is idle.
func (r *fleetRun) release(ctx context.Context, phase string, version int, living members) (fleetCost, error) {
	if _, err := r.requests.take(); err != nil {
		return fleetCost{}, err
	}
	c := r.controller
	defer c.profileCPU(ctx, phase)()
	start, cpuBefore, membersBefore, requestsBefore := time.Now(), c.cpu(), membersCPU(), r.members.requests()
	if err := r.submit(ctx, r.shops, version); err != nil {
		return fleetCost{}, err
	}
	if err := r.records.awaitHealthy(ctx, r.shops, version, len(living)); err != nil {
		return fleetCost{}, err
	}
	took := time.Since(start)
	if err := c.awaitIdle(ctx, 0); err != nil {
		return fleetCost{}, err
	}
	placements := len(r.shops) * len(living)
	spent := fleetCost{took: took, cpu: (c.cpu() - cpuBefore) / time.Duration(placements), membersCPU: (membersCPU() - membersBefore) / time.Duration(placements)}
	requests, err := r.requests.take()
	if err != nil {
		return fleetCost{}, err
	}
	for kind, count := range r.members.requests() {
		requests.all += count - requestsBefore[kind]
		requests.byKind[kind+" on members"] = count - requestsBefore[kind]
	}
	spent.requests = float64(requests.all) / float64(placements)
	log.Printf("%s of %d placements: %.1f s, and a peak of %s so far; for each, %s of CPU and %.2f requests%s",
		phase, placements, took.Seconds(), size(float64(c.peak.Load())), spent.cpu.Round(10*time.Microsecond), spent.requests, describeRequests(requests, len(r.shops)))
	return spent, living.verify(ctx, r.shops, version)
}
