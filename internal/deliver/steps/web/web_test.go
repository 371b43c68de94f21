package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestAPrivateHeaderFollowsNoRedirectToAnotherServer(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Header["Token"], r.Header["Plain"])
	})
	first, other := httptest.NewServer(handler), httptest.NewServer(handler)
	defer first.Close()
	defer other.Close()
	client := Client{Transport: Transport(nil), Timeout: time.Minute, ReplyBytes: 100}
	for to, want := range map[string]string{first.URL: "[t] [p]", other.URL: "[] [p]"} {
		reply, err := client.Do(t.Context(), Request{URL: first.URL + "?to=" + to, Private: []string{"token"}, Message: Message{Header: Fields{"token": {"t"}, "plain": {"p"}}}})
		if err != nil || reply.Body != want {
			t.Errorf("got %q, %v, want %q", reply.Body, err, want)
		}
	}
}

func TestAnExchangeEndsBeforeItsReconcile(t *testing.T) {
	reconcile, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	exchange, cancel := Bounded(reconcile, 2*time.Hour)
	defer cancel()
	outer, _ := reconcile.Deadline()
	if inner, _ := exchange.Deadline(); !inner.Before(outer) {
		t.Errorf("the exchange ends at %s, the reconcile at %s", inner, outer)
	}
}
