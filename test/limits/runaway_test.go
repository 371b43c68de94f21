package limits_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// loop goes round n³ times in little memory, and yields nothing.
func loop(n string) string {
	return `
import "list"
_range: list.Range(0, ` + n + `, 1)
_found: [for a in _range for b in _range for c in _range if a+b+c < 0 {a}]
`
}

var looping = loop("parameter.n") + configMap + `output: data: found: "\(len(_found))"`

const eightBillion = `{"n": 2000}`

func TestFourRunawayTemplatesFailAndHoldUpNobody(t *testing.T) {
	const limit = "--max-evaluation-cpu=1500ms"
	s := newSite(t)
	s.define("looping", looping, "")
	s.start(limit, "--application-re-sync-period=200ms")
	var bad []*v1beta1.Application
	for i := range 4 {
		bad = append(bad, s.submit(component(fmt.Sprint("bad-", i), "looping", eightBillion)))
	}
	s.deliverNote("good")
	if ended := s.metric("mizzen_evaluations_total", "outcome=cpu"); ended == len(bad) {
		t.Error("the good Application waited for all the bad ones")
	}
	for _, app := range bad {
		s.waitFailure(app, "exceeded the limit of 1.5s of CPU (--max-evaluation-cpu)")
	}
	if ended := s.metric("mizzen_evaluations_total", "outcome=cpu", "lane=slow"); ended != len(bad) {
		t.Errorf("%d evaluations reached the limit in the slow lane, want one for each Application", ended)
	}

	s.manager.Stop(t)
	s.start(limit)
	s.manager.WaitIdle(t, len(bad)+1)
	if again := s.metric("mizzen_evaluations_slow") + s.metric("mizzen_evaluations_total", "outcome=cpu"); again > 0 {
		t.Errorf("%d were evaluated again after a restart", again)
	}

	env.Update(t, bad[0], func() { bad[0].Spec.Components[0].Properties.Raw = []byte(`{"n": 2}`) })
	s.waitPhase(bad[0], v1beta1.PhaseRunning)
	testenv.Must(t, env.Client.Delete(t.Context(), bad[1]))
	env.WaitGone(t, bad[1])
}

func TestCallsDoNotRenewTheCPULimit(t *testing.T) {
	s := newSite(t)
	// Each call waits for the one before, so the template is evaluated anew for each, far within the limit every time.
	s.define("chain", `import ("list", "vela/base64")`+configMap+`
c: "0": base64.#Encode & {$params: ""}
c: {for i in list.Range(1, 900, 1) {"\(i)": base64.#Encode & {$params: c["\(i-1)"].$returns}}}`, "")
	s.start("--max-evaluation-cpu=2s")
	s.waitFailure(s.submit(component("chain", "chain", "{}")), "exceeded the limit of 2s of CPU (--max-evaluation-cpu)")
	if killed := s.metric("mizzen_evaluations_total", "outcome=cpu"); killed > 0 {
		t.Error("one stretch exceeded the limit by itself, so the test shows nothing")
	}
}

func TestAMemoryBombFailsAlone(t *testing.T) {
	s := newSite(t)
	s.define("bomb", `import "strings"`+configMap+`
_block: strings.Repeat("x", 500000)
_blocks: [for i, _ in strings.Split(strings.Repeat(",", 4000), ",") {"\(i)\(_block)"}]
output: data: size: "\(len(strings.Join(_blocks, "")))"`, "")
	s.start("--max-evaluation-memory=160Mi")
	s.waitFailure(s.submit(component("bomb", "bomb", "{}")), "exceeded the limit of 160Mi of memory (--max-evaluation-memory)")
	s.deliverNote("good")
}

func TestARunawayHealthPolicyIsNamedInTheStatus(t *testing.T) {
	s := newSite(t)
	s.define("sickly", configMap, loop("2000")+"isHealth: len(_found) == 0")
	s.start("--max-evaluation-cpu=1200ms")
	app := s.submit(component("sickly", "sickly", "{}"))
	s.deliverNote("good")
	env.WaitFor(t, app, "the limit to be named", func() bool {
		return slices.ContainsFunc(app.Status.Services, func(service v1beta1.ComponentStatus) bool {
			return !service.Healthy && strings.Contains(service.Message, "--max-evaluation-cpu")
		})
	})
	if ready := app.Status.Conditions.Get(v1beta1.ConditionReady); ready.Status == corev1.ConditionTrue {
		t.Errorf("Ready is %+v", ready)
	}
	s.manager.WaitIdle(t, 1)
	if ended := s.metric("mizzen_evaluations_total", "outcome=cpu"); ended != 1 {
		t.Errorf("the policy ran to the limit %d times, want once", ended)
	}
	testenv.Must(t, env.Client.Delete(t.Context(), app))
	env.WaitGone(t, app)
}

func TestTooManyStepsFail(t *testing.T) {
	s := newSite(t)
	s.start("--max-steps=2")
	note := func(name string) v1beta1.Component { return component(name, "note", "{}") }
	s.waitFailure(s.submit(note("a"), note("b"), note("c")), "--max-steps")
	s.waitPhase(s.submit(note("d"), note("e")), v1beta1.PhaseRunning)
}
