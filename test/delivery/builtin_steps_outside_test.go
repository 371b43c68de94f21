package delivery_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/mailserver"
)

// inbox is a loopback server that notes each request, and answers with the status and body that its query names.
type inbox struct {
	url string

	mu     sync.Mutex
	byPath map[string][]letter
}

type letter struct {
	Method, ContentType, Token string
	Body                       map[string]any
}

func (s *scene) openInbox() *inbox {
	in := &inbox{byPath: map[string][]letter{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := letter{Method: r.Method, ContentType: r.Header.Get("Content-Type"), Token: r.Header.Get("X-Token")}
		if body, _ := io.ReadAll(r.Body); len(body) > 0 && json.Unmarshal(body, &got.Body) != nil {
			s.Errorf("the body is not JSON: %s", body)
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		in.byPath[r.URL.Path] = append(in.byPath[r.URL.Path], got)
		if r.URL.Query().Has("refuse") {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, r.URL.Query().Get("reply"))
	}))
	s.Cleanup(server.Close)
	in.url = server.URL
	return in
}

func (in *inbox) letters(path string) []letter {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.byPath[path]
}

func postOf(body map[string]any) []letter {
	return []letter{{Method: http.MethodPost, ContentType: "application/json", Body: body}}
}

func TestBuiltInStepsThatCallOut(t *testing.T) {
	s := newScene(t, "--log-debug", "--max-workflow-wait-backoff-time=1")
	s.run("request", func(s *scene) {
		in := s.openInbox()
		app := s.submitSteps(nil, `{type: request, outputs: [{name: id, valueFrom: response.id}, {name: raw, valueFrom: responseBody}], properties: {
			url: '`+in.url+`/put?reply={"id":"7"}', method: PUT, header: {X-Token: t, Content-Type: application/json}, body: {text: AWKWARD}}}`,
			`{type: request, outputs: [{name: text, valueFrom: response}], properties: {url: "`+in.url+`/get?reply=fine"}}`,
			exportStep("id", "raw", "text"), `{type: request, properties: {url: "`+in.url+`/no?refuse"}}`)
		s.requireStepFails(app, "status 403")
		s.requireExported(map[string]string{"id": "7", "raw": `{"id":"7"}`, "text": "fine"})
		s.equal("the request", []letter{{http.MethodPut, "application/json", "t", map[string]any{"text": awkward}}}, in.letters("/put"))
		s.equal("refused requests", 1, len(in.letters("/no")))
	})
	s.run("request with a header from a Secret", func(s *scene) {
		in := s.openInbox()
		s.createAll(secret("login", "stringData: {token: open-sesame}"))
		app := s.submitSteps(nil, `{type: request, properties: {url: "`+in.url+`/no?refuse", header: {X-Token: plain},
			headersFromSecret: [{header: X-Token, secret: login, key: token}]}}`)
		s.requireStepFails(app, "a status of 400 or more")
		s.equal("the request", []letter{{Method: http.MethodGet, Token: "open-sesame"}}, in.letters("/no"))
		s.requireOnlyInSecrets(app, "open-sesame")
	})
	s.run("request with a rate limit", func(s *scene) {
		in := s.openInbox()
		limited := `{type: request, properties: {url: "` + in.url + `/rare", ratelimiter: {limit: 1, period: 1h}}}`
		s.waitMessage(s.submitSteps(nil, limited, limited), "exceeds request.ratelimiter")
		s.equal("requests", 1, len(in.letters("/rare")))
	})
	s.run("timeout", func(s *scene) {
		silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that its client has left
			<-r.Context().Done()
		}))
		defer silent.Close()
		for stepType, properties := range map[string]string{
			"request": `url: %q`, "webhook": `url: {value: %q}`, "notification": `slack: {url: {value: %q}, message: {text: hello}}`,
		} {
			app := withWorkflow(s.app(stepType, []v1beta1.Component{}...), fmt.Sprintf(`steps: [{type: %s, properties: {timeout: 17ms, `+properties+`}}]`, stepType, silent.URL))
			s.create(app)
			s.waitMessage(app, "17ms")
			s.remove(app)
		}
		s.requireStepFails(s.submitSteps(nil, `{type: request, properties: {timeout: "5", url: "`+silent.URL+`"}}`), "timeout")
	})
	s.run("webhook", func(s *scene) {
		in := s.openInbox()
		app := s.submitSteps(nil, `{name: whole, type: webhook, properties: {ignoreErrors: true, url: {value: "`+in.url+`/whole?refuse"}}}`,
			`{name: data, type: webhook, properties: {ignoreErrors: true, url: {secretRef: {name: hooks, key: url}}, data: {text: AWKWARD}},
				outputs: [{name: reply, valueFrom: webhook.req.$returns.body}]}`, exportStep("reply"))
		s.waitMessage(app, "Waiting for Secret hooks")
		s.create(s.secret("hooks"))
		s.waitMessage(app, "the key that secretRef names")
		s.patch(s.secret("hooks"), fmt.Sprintf(`{"stringData":{"url":"%s/open-sesame?reply=thanks&refuse\n"}}`, in.url))
		s.waitRunning(app)
		s.equal("the data", postOf(map[string]any{"text": awkward}), in.letters("/open-sesame"))
		s.equal("the kind of what is posted without data", "Application", in.letters("/whole")[0].Body["kind"])
		s.equal("the refusal", "The receiver answered with status 403", stepOf(app, "whole").Message)
		s.equal("the one behind a Secret", "The receiver answered with a status of 400 or more", stepOf(app, "data").Message)
		s.requireExported(map[string]string{"reply": "thanks"})
		s.requireOnlyInSecrets(app, "open-sesame")
	})
	s.run("notification", func(s *scene) {
		in, mail := s.openInbox(), mailserver.Start(s, mailserver.Options{Mechanism: "PLAIN", Password: "mail-sesame"})
		app := s.submitSteps(nil, fmt.Sprintf(`{name: all, type: notification, properties: {ignoreErrors: true,
			dingding: {url: {value: "%[1]s/ding?reply=dong"}, message: {text: {content: AWKWARD}}},
			lark: {url: {value: "%[1]s/lark"}, message: {msg_type: text, content: hello}},
			slack: {url: {secretRef: {name: hooks, key: slack}}, message: {text: hello, blocks: [{type: divider}]}},
			email: {from: {address: bot@example.com, alias: Bot, host: 127.0.0.1, port: %[2]d, password: {secretRef: {name: hooks, key: mail}}},
				to: [ops@example.com], content: {subject: Released, body: done}}},
			outputs: [{name: ding, valueFrom: ding.ding1.$returns.body}, {name: slack, valueFrom: slack.slack2.$returns.body}]}`, in.url, mail.Port),
			fmt.Sprintf(`{name: refused, type: notification, properties: {ignoreErrors: true, slack: {url: {value: "%s/no?refuse"}, message: {text: hello}}}}`, in.url),
			exportStep("ding", "slack"))
		s.waitStep(app, "all", v1beta1.StepRunning)
		s.createAll(secret("hooks", fmt.Sprintf(`stringData: {slack: "%s/open-sesame?reply=ok&refuse", mail: mail-sesame}`, in.url)))
		s.waitRunning(app)
		s.equal("DingTalk", postOf(map[string]any{"msgtype": "text", "text": map[string]any{"content": awkward}}), in.letters("/ding"))
		s.equal("Lark", postOf(map[string]any{"msg_type": "text", "content": "hello"}), in.letters("/lark"))
		s.equal("Slack", postOf(map[string]any{"text": "hello", "blocks": []any{map[string]any{"type": "divider"}}}), in.letters("/open-sesame"))
		if mails := mail.Mails(); len(mails) != 1 || !containsAll(mails[0].Text, []string{"Subject: Released", "Bot"}) {
			s.Fatalf("the mails are %+v", mails)
		}
		s.equal("the refusal", "Slack answered with status 403", stepOf(app, "refused").Message)
		s.equal("the one behind a Secret", "A chat answered with an error code, or a status of 400 or more", stepOf(app, "all").Message)
		s.requireExported(map[string]string{"ding": "dong", "slack": "ok"})
		s.requireOnlyInSecrets(app, "open-sesame", "mail-sesame")
	})
	s.run("check-metrics", func(s *scene) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"status":"success","data":{"resultType":"scalar","result":[1,%q]}}`, strings.TrimPrefix(r.FormValue("query"), `up{a="&"}+`))
		}))
		defer server.Close()
		check := func(name, value string) string {
			return fmt.Sprintf(`{name: %s, type: check-metrics, properties: {metricEndpoint: %q, query: 'up{a="&"}+%s', condition: ">=0.9", duration: 1s, failDuration: 1s}}`,
				name, server.URL, value)
		}
		app := s.submitSteps(nil, check("good", "1"), check("bad", "0.5"))
		s.requireStepFails(app, "0.5")
		s.equal("the first check", v1beta1.StepSucceeded, stepOf(app, "good").Phase)
		s.equal("the reason of the second", v1beta1.StepReasonAction, stepOf(app, "bad").Reason)
	})
}
