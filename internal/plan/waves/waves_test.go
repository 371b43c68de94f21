package waves_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/plan/waves"
)

func policyOf(t *testing.T, text string) (policy waves.Policy) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &policy); err != nil {
		t.Fatal(err)
	}
	return policy
}

var fleet = map[string]labels.Set{"c": {"ring": "canary"}, "z": {"ring": "elsewhere"}}

func layout(progress waves.Progress) string {
	var texts []string
	for _, wave := range progress.Waves {
		texts = append(texts, map[bool]string{true: "?"}[wave.Approval]+strings.Join(wave.Clusters, ""))
	}
	return strings.Join(texts, " ")
}

func TestDivide(t *testing.T) {
	for policy, want := range map[string]string{
		`{waves: [{upTo: 1}, {upTo: 3}]}`:                                                 "a bc de",
		`{waves: [{upTo: 1%}, {upTo: 50%}, {upTo: 100%}]}`:                                "a bc de",
		`{waves: [{clusterLabelSelector: {ring: canary}}, {upTo: 2}]}`:                    "c a bde",
		`{waves: [{upTo: 1}, {upTo: 10%, approval: true}, {upTo: 9}]}`:                    "a ?bcde",
		`{waves: [{upTo: 1}, {clusterLabelSelector: {ring: elsewhere}, approval: true}]}`: "a ?bcde",
		`{waves: [{upTo: 2}, {clusterLabelSelector: {}}]}`:                                "ab cde",
		`{waves: [{clusterLabelSelector: {ring: canery}}]}`:                               "waves[0]: no cluster has the labels ring=canery",
	} {
		progress, err := policyOf(t, policy).Divide(waves.Progress{}, strings.Split("edcbaa", ""), fleet)
		got := layout(progress)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", policy, got, want)
		}
	}
}

func TestAWaveThatHasStartedKeepsItsClusters(t *testing.T) {
	policy := policyOf(t, `{waves: [{upTo: 1}, {upTo: 2}]}`)
	progress, _ := policy.Divide(waves.Progress{}, []string{"b", "c", "d"}, fleet)
	for started, want := range map[int]string{0: "a b ce", 1: "b a ce", 2: "b c ae", 3: "b c ae"} {
		progress.Started = started
		if got, _ := policy.Divide(progress, []string{"a", "b", "c", "e"}, fleet); layout(got) != want {
			t.Errorf("with %d started: %q, want %q", started, layout(got), want)
		}
	}
}

func TestAWaveThatLosesAllItsClustersHalts(t *testing.T) {
	policy := policyOf(t, `{waves: [{upTo: 1}]}`)
	progress, _ := policy.Divide(waves.Progress{}, []string{"a", "b"}, nil)
	progress, _ = policy.Divide(policy.Advance(progress, nil, false, time.Now()).Progress, []string{"b"}, nil)
	if got := policy.Advance(progress, nil, false, time.Now()); got.Phase != waves.Halted {
		t.Errorf("it is %s: %s", got.Phase, got.Message)
	}
}

func TestCheck(t *testing.T) {
	for policy, want := range map[string]string{
		`{}`:                    "waves is empty",
		`{waves: [{soak: 1m}]}`: "either clusterLabelSelector or upTo",
		`{waves: [{upTo: 1, clusterLabelSelector: {a: b}}]}`: "either clusterLabelSelector or upTo",
		`{waves: [{upTo: 0}]}`:                               `upTo "0"`,
		`{waves: [{upTo: 150%}]}`:                            `upTo "150%"`,
		`{waves: [{upTo: half}]}`:                            `upTo "half"`,
		`{waves: [{upTo: 1}, {upTo: 2, soak: 1d}]}`:          `waves[1]: soak "1d"`,
		`{waves: [{upTo: 1}], maxFailures: -1}`:              `maxFailures "-1"`,
		`{waves: [{upTo: 1}], timeout: 0s}`:                  `timeout "0s"`,
	} {
		if err := policyOf(t, policy).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", policy, err, want)
		}
	}
}

// try has a letter for each of the clusters a to d: healthy (+), unhealthy (-), held (w) or failed for good (x).
type try struct {
	seen string
	// lasts is how long the step goes on seeing that. It wakes when it asks to, unless the controller is down.
	lasts         time.Duration
	down, resumed bool
	want          string
}

func TestAdvance(t *testing.T) {
	const twoWaves = `{waves: [{upTo: 2, soak: 10m}], timeout: 5m`
	for name, c := range map[string]struct {
		policy string
		tries  []try
	}{
		"the next wave starts after the whole soak": {twoWaves + "}", []try{
			{seen: "+-", lasts: time.Minute, want: "delivering 1"},
			{seen: "++", lasts: 10*time.Minute - time.Second, want: "soaking 1"},
			{seen: "++--", lasts: time.Second, want: "delivering 2"},
			{seen: "++++", want: "done 2"},
		}},
		"a moment of ill health starts the soak again": {twoWaves + "}", []try{
			{seen: "++", lasts: 9 * time.Minute, want: "soaking 1"},
			{seen: "+-", want: "delivering 1"},
			{seen: "++", lasts: 9 * time.Minute, want: "soaking 1"},
		}},
		"time without a controller is no soak": {twoWaves + "}", []try{
			{seen: "++", lasts: 5 * time.Minute, want: "soaking 1"},
			{seen: "++", lasts: 24 * time.Hour, down: true, want: "soaking 1"},
			{seen: "++--", lasts: 3 * time.Minute, want: "delivering 2"},
		}},
		"nor does it fail a cluster": {twoWaves + "}", []try{{seen: "+-", lasts: 24 * time.Hour, down: true, want: "delivering 1"}}},
		"a cluster that stays unhealthy halts it": {twoWaves + "}", []try{
			{seen: "+-", lasts: 5*time.Minute - time.Second, want: "delivering 1"},
			{seen: "+-", lasts: time.Second, want: "halted 1 b"},
		}},
		"and so does one that keeps failing": {twoWaves + "}", []try{
			{seen: "+-", lasts: 3 * time.Minute, want: "delivering 1"},
			{seen: "++", lasts: time.Minute, want: "soaking 1"},
			{seen: "-+", lasts: 2 * time.Minute, want: "halted 1 a"},
		}},
		"an earlier wave is still watched": {`{waves: [{upTo: 1}, {upTo: 2, soak: 1m}]}`, []try{
			{seen: "++", want: "soaking 2"},
			{seen: "x+", want: "halted 2 a"},
		}},
		"within the budget it goes on, and does not end": {twoWaves + ", maxFailures: 25%}", []try{
			{seen: "+x++", lasts: 10 * time.Minute, want: "done 2 b, waiting"},
			{seen: "-x++", lasts: time.Hour, want: "done 2 b, waiting"},
			{seen: "++++", want: "done 2 b"},
		}},
		"past it, it halts":              {twoWaves + ", maxFailures: 1}", []try{{seen: "+x+x", lasts: 10 * time.Minute, want: "halted 2 bd"}}},
		"no budget covers every cluster": {twoWaves + ", maxFailures: 3}", []try{{seen: "xx", want: "halted 1 ab"}}},
		"a window uses no time": {twoWaves + "}", []try{
			{seen: "+w", lasts: 24 * time.Hour, want: "held 1"},
			{seen: "+-", lasts: 4 * time.Minute, want: "delivering 1"},
			{seen: "-w", lasts: time.Minute, want: "halted 1 a"},
		}},
		"an approval is for one wave, and does not replace health": {`{waves: [{upTo: 1, soak: 1m}, {upTo: 2, approval: true}, {upTo: 4, approval: true}]}`, []try{
			{seen: "+", resumed: true, want: "soaking 1"},
			{seen: "+", lasts: time.Hour, want: "awaiting approval 1"},
			{seen: "-", resumed: true, want: "delivering 1"},
			{seen: "++", lasts: time.Hour, want: "awaiting approval 2"},
			{seen: "++++", resumed: true, want: "done 3"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			policy, now := policyOf(t, c.policy), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
			var last waves.Decision
			for i, try := range c.tries {
				seen, end, resumed := map[string]waves.Observation{}, now.Add(try.lasts), try.resumed
				for n, letter := range try.seen {
					seen["abcd"[n:n+1]] = waves.Observation{Problem: strings.Trim(string(letter), "+"), Held: letter == 'w', Final: letter == 'x'}
				}
				for {
					progress, _ := policy.Divide(last.Progress, strings.Split("abcd", ""), fleet)
					last, resumed = policy.Advance(progress, seen, resumed, now), false
					if last.Phase == waves.Halted || now.Equal(end) && !last.Wake.Equal(now) {
						break
					}
					if isWoken := !last.Wake.IsZero() && last.Wake.Before(end) && (!try.down || last.Wake.Equal(now)); isWoken {
						now = last.Wake
					} else {
						now = end
					}
				}
				got := strings.TrimSpace(fmt.Sprint(last.Phase, " ", last.Started, " ", strings.Join(last.Failed, "")))
				if last.Phase == waves.Done && last.Message != "" {
					got += ", waiting"
				}
				if got != try.want {
					t.Fatalf("after try %d: %s (%s), want %s", i, got, last.Message, try.want)
				}
			}
		})
	}
}

func TestATryBetweenChecksChangesNothing(t *testing.T) {
	policy, now := policyOf(t, `{waves: [{upTo: 1, soak: 10m}]}`), time.Now()
	progress, _ := policy.Divide(waves.Progress{}, []string{"a", "b"}, nil)
	for range 2 {
		progress = policy.Advance(progress, map[string]waves.Observation{"a": {}}, false, now).Progress
	}
	later := policy.Advance(progress, map[string]waves.Observation{"a": {}}, false, now.Add(59*time.Second))
	if progress.Phase != waves.Soaking || !equality.Semantic.DeepEqual(progress, later.Progress) {
		t.Errorf("%+v has become %+v", progress, later.Progress)
	}
}
