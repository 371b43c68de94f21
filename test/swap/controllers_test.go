package swap_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	scopedPolicies = "--feature-gates=EnableApplicationScopedPolicies=true"
	uncompressed   = "--feature-gates=ZstdResourceTracker=false,ZstdApplicationRevision=false"
	gzipped        = uncompressed + ",GzipResourceTracker=true,GzipApplicationRevision=true"
)

// replayFlags are those of the flags of KubeVela's chart that bear on what is stored.
var replayFlags = []string{
	scopedPolicies, "--optimize-disable-component-revision", "--application-revision-limit=2", "--definition-revision-limit=2",
	"--feature-gates=ZstdResourceTracker=true,ZstdApplicationRevision=true",
}

// controller is a running vela-core or Mizzen, with the log of its requests.
type controller struct {
	*testenv.Manager
	proxy    *testenv.Proxy
	isMizzen bool
}

// starter starts a controller with the site's flags, and then these.
type starter func(flags ...string) *controller

func (s *site) startMizzen(flags ...string) *controller {
	s.Helper()
	proxy := testenv.NewProxy(s, s.env.Config)
	return &controller{Manager: s.env.StartManager(s, proxy.Config, slices.Concat(s.flags, flags)...), proxy: proxy, isMizzen: true}
}

// velaCore has short timers, since it watches nothing that it delivers.
func (s *site) velaCore(binary string) starter {
	return func(flags ...string) *controller {
		s.Helper()
		proxy, timers := testenv.NewProxy(s, s.env.Config), []string{"--application-re-sync-period=10s", "--max-workflow-wait-backoff-time=2"}
		return &controller{Manager: s.env.Launch(s, binary, proxy.Config, slices.Concat(s.flags, timers, flags)...), proxy: proxy}
	}
}

func (s *site) stop(c *controller) {
	s.Helper()
	c.Signal(s, syscall.SIGTERM)
	if err := c.Wait(s); c.isMizzen {
		s.must(err)
	}
}

// settle waits until a controller has been through every Application, and has nothing left to do.
func (s *site) settle(c *controller) {
	s.Helper()
	apps := s.applications()
	if !c.isMizzen {
		// Only its log tells of a pass that changes nothing. One may be under way, so each Application needs a start and then an end.
		since := len(c.Log(s))
		for _, app := range apps {
			subject := fmt.Sprintf(`" application="%s/%s"`, app.Namespace, app.Name)
			testenv.Eventually(s, "vela-core to go through "+app.Name, func() error {
				if _, rest, _ := strings.Cut(c.Log(s)[since:], "Start reconcile application"+subject); !strings.Contains(rest, "End reconcile application)"+subject) {
					s.reportReady() // its patches give workloads new generations
					return errors.New("its log has no whole pass")
				}
				return nil
			})
		}
		return
	}
	testenv.Eventually(s, "Mizzen to settle", func() error {
		requests := c.proxy.Record()
		c.WaitIdle(s, len(apps))
		if metrics := c.Metrics(s); metrics.Sum("workqueue_depth")+metrics.Sum("controller_runtime_active_workers") > 0 {
			return errors.New("a controller is at work")
		}
		if writes := requests().Filter(testenv.Request.IsWrite, isNot("leases")); len(writes) > 0 {
			return fmt.Errorf("it keeps writing:\n%s", writes)
		}
		return nil
	})
}

func isNot(resources ...string) testenv.Match {
	return func(r testenv.Request) bool { return !slices.Contains(resources, r.Resource) }
}

func (s *site) leaseHolder() string {
	s.Helper()
	return ptr.Deref(read(s, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: s.lease}}).Spec.HolderIdentity, "")
}

// rollOver replaces a controller as a rolling update does: the next one starts, and has to stand by until the other has gone.
func (s *site) rollOver(old *controller, start starter) *controller {
	s.Helper()
	holder, next := s.leaseHolder(), start()
	testenv.Eventually(s, "the standby to try for the Lease three times, or as a shard to watch it", func() error {
		tries := next.proxy.Requests().Filter(func(r testenv.Request) bool { return r.Resource == "leases" && r.Name == s.lease })
		if len(tries) < 3 && !slices.ContainsFunc(tries, testenv.Request.IsWatch) {
			return fmt.Errorf("it has sent:\n%s", tries)
		}
		return nil
	})
	s.equal("the Lease's holder", holder, s.leaseHolder())
	// vela-core tries its CRDs with a revision of its own before it asks for the Lease.
	s.requireNone("write by the standby", next.proxy.Requests().Filter(testenv.Request.IsWrite, func(r testenv.Request) bool {
		return next.isMizzen || r.Namespace != testenv.SystemNamespace
	}))
	s.stop(old)
	testenv.Eventually(s, "the Lease to pass on", func() error {
		if now := s.leaseHolder(); now == holder || now == "" {
			return fmt.Errorf("its holder is %q", now)
		}
		return nil
	})
	return next
}

func (s *site) requireNone(what string, requests testenv.Requests) {
	s.Helper()
	if len(requests) > 0 {
		s.Errorf("want no %s, got:\n%s", what, requests)
	}
}
