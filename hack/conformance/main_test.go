package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/hack/localchart"
)

func TestWithoutItsVariablesItSaysWhatItNeeds(t *testing.T) {
	_, err := parse([]string{"-setups=vela-core", "-suites=e2e"}, func(string) string { return "" })
	for variable, isNeeded := range map[string]bool{
		"MIZZEN_KUBEVELA_SOURCE": true, "MIZZEN_KUBEVELA_E2E": true, "MIZZEN_VELA_CORE": true, "MIZZEN_KUBEVELA_MULTICLUSTER": false,
	} {
		if strings.Contains(fmt.Sprint(err), variable) != isNeeded {
			t.Errorf("want %s to be named (%t) in: %v", variable, isNeeded, err)
		}
	}
}

func TestWhatFailsARun(t *testing.T) {
	swapped := []localchart.Setup{localchart.Swapped}
	known := differences{{Specs: []string{"Known *"}, FailsWith: swapped}, {Specs: []string{"Racing one"}, FailsWith: swapped, MayPass: true}}
	listed, other := spec{"Known", "one"}, spec{"Other", "one"}
	for name, tc := range map[string]struct {
		setup  localchart.Setup
		result result
		fails  bool
	}{
		"no pass":                          {localchart.Swapped, result{spec: other, passed: true}, false},
		"nor a known failure":              {localchart.Swapped, result{spec: listed}, false},
		"nor a failure of vela-core's":     {localchart.KubeVela, result{spec: other}, false},
		"nor the winner of a race":         {localchart.Swapped, result{spec: spec{"Racing", "one"}, passed: true}, false},
		"a new failure":                    {localchart.Swapped, result{spec: other}, true},
		"a known one with another setup":   {localchart.OwnChart, result{spec: listed}, true},
		"a pass of what is listed to fail": {localchart.Swapped, result{spec: listed, passed: true}, true},
		"a run of nothing":                 {localchart.Swapped, result{spec: other, leftOut: true}, true},
	} {
		if err := report(io.Discard, scoresOf(&suites[0], tc.setup, []result{tc.result}, known)); (err != nil) != tc.fails {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheSpecWithAPublicAddressRunsOnlyOffline(t *testing.T) {
	known, err := parseDifferences(differencesYAML)
	if err != nil {
		t.Fatal(err)
	}
	dials := spec{"Test multicluster scenario", "Test multi-cluster Application", "Test application with failed gc and restart workflow"}
	if !known.leavesOut(dials, false) || known.leavesOut(dials, true) {
		t.Error("it must be left out unless nothing can leave loopback")
	}
	if known.requireSpecs("multicluster", []spec{{"Renamed"}}) == nil {
		t.Error("a suite in which it has another name is accepted")
	}
}

func TestTheProxyServesStandInsAndNothingElse(t *testing.T) {
	handler, err := standInHandler(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	index := httptest.NewRecorder()
	handler.ServeHTTP(index, httptest.NewRequest(http.MethodGet, "https://"+podinfoHost+"/podinfo/index.yaml", nil))
	if want := "https://" + podinfoHost + "/podinfo/podinfo-6.11.1.tgz"; !strings.Contains(index.Body.String(), want) {
		t.Errorf("the index lacks %s:\n%s", want, index.Body)
	}

	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	address := other.Listener.Addr().String()
	for method, target := range map[string]string{http.MethodConnect: address, http.MethodGet: other.URL} {
		answer := httptest.NewRecorder()
		tunnelTo(address)(answer, httptest.NewRequest(method, target, nil))
		if answer.Code != http.StatusBadGateway || reached.Load() {
			t.Errorf("%s %s is answered with %d", method, target, answer.Code)
		}
	}
}
