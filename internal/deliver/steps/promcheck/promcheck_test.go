package promcheck

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

type notebook struct {
	call.Runner
	notes map[string]string
}

func (n notebook) Note(key string) (string, bool, error) {
	value, found := n.notes[key]
	return value, found, nil
}

func (n notebook) Remember(key, value string) { n.notes[key] = value }

var testClient = web.Client{Transport: web.Transport(nil), Timeout: time.Minute, ReplyBytes: 1000}

func vector(values ...string) string {
	for i, value := range values {
		values[i] = fmt.Sprintf(`{"metric":{},"value":[1,%q]}`, value)
	}
	return `{"status":"success","data":{"resultType":"vector","result":[` + strings.Join(values, ",") + `]}}`
}

func TestOnlyAnUnbrokenStreakCounts(t *testing.T) {
	var reply atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply.Load()) }))
	defer server.Close()
	now := time.Unix(0, 0)
	k, c := checker{client: testClient, now: func() time.Time { return now }}, &call.Call{Runner: notebook{notes: map[string]string{}}}
	for _, moment := range []struct {
		minute      int64
		value, want string
	}{
		{0, "1", "wait"}, {4, "1", "wait"}, {5, "0", "wait"}, {6, "0", "wait"},
		{7, "1", "wait"}, {11, "down", "error"}, {12, "1", "wait"}, {16, "1", "wait"}, {17, "1", "pass"},
		{18, "NaN", "wait"}, {20, "0.5", "fail"},
	} {
		now = time.Unix(moment.minute*60, 0)
		reply.Store(vector(moment.value))
		v, err := k.check(t.Context(), c, params{Endpoint: server.URL, Query: "up", Condition: ">=0.95", Duration: "5m", FailDuration: "2m"})
		got := map[checkResult]string{{}: "wait", {Result: true}: "pass", {Failed: true}: "fail"}[checkResult{Result: v.Result, Failed: v.Failed}]
		if err != nil {
			got = "error"
		}
		if got != moment.want {
			t.Fatalf("minute %d: got %s (%+v, %v), want %s", moment.minute, got, v, err, moment.want)
		}
	}
}

func TestQueries(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/prefix/api/v1/query" {
			fmt.Fprint(w, r.FormValue("query"))
		}
	}))
	defer server.Close()
	for reply, want := range map[string]string{
		vector("0.25"): "0.25 <nil>",
		`{"status":"success","data":{"resultType":"scalar","result":[1,"+Inf"]}}`: "+Inf <nil>",
		`{"status":"success","data":{"resultType":"matrix","result":[]}}`:         "must give one number",
		`{"status":"error","error":"parse error & more"}`:                         "the query failed: parse error & more",
		vector():                  "gives 0 series",
		vector("1", "2"):          "gives 2 series",
		"<html>":                  "is not one of Prometheus",
		strings.Repeat("x", 1001): "--max-http-reply-bytes",
	} {
		if got := fmt.Sprintln(query(t.Context(), testClient, server.URL+"/prefix", reply)); !strings.Contains(got, want) {
			t.Errorf("%.80s: got %s, want %s", reply, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	for text, want := range map[string]string{">1": "--+-", " >= 1 ": "-++-", "<1.0": "+---", "<=1e0": "++--", "==1": "-+--", "!= 1": "+-+-"} {
		c, err := parseCondition(text)
		got := ""
		for _, value := range []float64{0, 1, 2, math.NaN()} {
			got += map[bool]string{true: "+", false: "-"}[c.holds(value)]
		}
		if err != nil || got != want {
			t.Errorf("%q of 0, 1, 2 and NaN: got %s, %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "1", "=1", ">", ">NaN", "> 1 || true"} {
		if _, err := parseCondition(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
