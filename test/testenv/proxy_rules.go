package testenv

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Rule is a disturbance that lasts until it is lifted or its test ends. Rules act in the order in which they were made.
type Rule struct {
	match Match
	// act returns whether the request goes on. A rule without it stalls the answer.
	act    func(http.ResponseWriter, *http.Request, Request) bool
	hits   atomic.Int64
	lifted chan struct{}
	lift   func()
}

// Lift ends the rule, and lets go of what it holds.
func (r *Rule) Lift() { r.lift() }

// Hits counts the requests that the rule has caught.
func (r *Rule) Hits() int { return int(r.hits.Load()) }

// WaitHits waits until the rule has caught that many requests.
func (r *Rule) WaitHits(t testing.TB, count int) {
	t.Helper()
	Eventually(t, "requests to reach the proxy's rule", func() error {
		if r.Hits() < count {
			return errors.New("too few came")
		}
		return nil
	})
}

func (r *Rule) waitLifted(gone <-chan struct{}) bool {
	select {
	case <-r.lifted:
		return true
	case <-gone:
		return false
	}
}

// Fail answers matching requests with an HTTP status, as the API server would.
func (p *Proxy) Fail(t testing.TB, code int, match Match) *Rule {
	return p.add(t, &Rule{match: match, act: func(w http.ResponseWriter, _ *http.Request, _ Request) bool {
		Refuse(w, code)
		return false
	}})
}

// Drop breaks off matching requests without an answer, as a network fault would.
func (p *Proxy) Drop(t testing.TB, match Match) *Rule {
	return p.add(t, &Rule{match: match, act: func(http.ResponseWriter, *http.Request, Request) bool {
		panic(http.ErrAbortHandler)
	}})
}

// Hold keeps matching requests from the API server until the rule is lifted.
func (p *Proxy) Hold(t testing.TB, match Match) *Rule {
	rule := &Rule{match: match}
	rule.act = func(_ http.ResponseWriter, in *http.Request, _ Request) bool {
		return rule.waitLifted(in.Context().Done())
	}
	return p.add(t, rule)
}

// Stall holds back the answers to matching requests. On a watch, even an open one, that makes a cache stale.
func (p *Proxy) Stall(t testing.TB, match Match) *Rule {
	return p.add(t, &Rule{match: match})
}

// Before calls do ahead of forwarding each matching request. It runs outside the test's goroutine.
func (p *Proxy) Before(t testing.TB, match Match, do func(Request)) *Rule {
	return p.add(t, &Rule{match: match, act: func(_ http.ResponseWriter, _ *http.Request, r Request) bool {
		do(r)
		return true
	}})
}

// Intercept leaves each matching request to handle, which may forward it, with the answer going to any writer.
func (p *Proxy) Intercept(t testing.TB, match Match, handle func(w http.ResponseWriter, r Request, forward func(http.ResponseWriter))) *Rule {
	return p.add(t, &Rule{match: match, act: func(w http.ResponseWriter, in *http.Request, r Request) bool {
		handle(w, r, func(to http.ResponseWriter) { p.forward.ServeHTTP(to, in) })
		return false
	}})
}

// Narrow adds a label selector to lists and watches of a resource, so that several managers can share an API server.
func (p *Proxy) Narrow(t testing.TB, resource, selector string) *Rule {
	return p.NarrowLabelled(t, resource, "", selector)
}

// NarrowLabelled is Narrow for the requests whose own selector has that label.
func (p *Proxy) NarrowLabelled(t testing.TB, resource, label, selector string) *Rule {
	match := func(r Request) bool { return r.Resource == resource && (r.Verb == "list" || r.IsWatch()) }
	return p.add(t, &Rule{match: match, act: func(_ http.ResponseWriter, in *http.Request, _ Request) bool {
		query := in.URL.Query()
		// A list of one asks only for the server's revision. With a selector, an older server would read every object for it.
		if !strings.Contains(query.Get("labelSelector"), label) || query.Get("limit") == "1" {
			return true
		}
		query.Set("labelSelector", strings.TrimPrefix(query.Get("labelSelector")+","+selector, ","))
		in.URL.RawQuery = query.Encode()
		return true
	}})
}

func (p *Proxy) add(t testing.TB, rule *Rule) *Rule {
	rule.lifted = make(chan struct{})
	rule.lift = sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rules = slices.DeleteFunc(p.rules, func(other *Rule) bool { return other == rule })
		close(rule.lifted)
	})
	t.Cleanup(rule.Lift)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, rule)
	return rule
}

func (p *Proxy) rulesFor(r Request, stalling bool) []*Rule {
	p.mu.Lock()
	rules := slices.Clone(p.rules)
	p.mu.Unlock()
	return slices.DeleteFunc(rules, func(rule *Rule) bool { return (rule.act == nil) != stalling || !rule.match(r) })
}

// Refusal is the message of every error that a Fail rule gives.
const Refusal = "refused by the test proxy"

// Refuse answers with an HTTP status, as the API server would.
func Refuse(w http.ResponseWriter, code int) {
	status := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false).Status()
	status.TypeMeta, status.Message = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Refusal
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status) // the client may have gone
}
