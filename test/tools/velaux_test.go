package tools_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/test/testenv"
)

// velaUX is its server's API, as an administrator.
type velaUX struct{ url, token string }

func (s *site) startVelaUX() {
	s.Helper()
	binary := os.Getenv("MIZZEN_VELAUX")
	if binary == "" {
		return
	}
	ports, err := localcluster.FreePorts(1)
	s.must(err)
	address := localcluster.Address(ports[0])
	cmd := s.cluster.Command(binary, "--bind-addr="+address, "--dex-server=", "--addon-cache-duration=24h")
	cmd.Dir = s.TempDir()
	s.must(s.group.Start("velaux", cmd))
	ux := &velaUX{url: "http://" + address + "/api/v1"}
	s.must(localcluster.Await(s.Context(), "VelaUX to answer", func(ctx context.Context) error {
		_, err := ux.call(ctx, http.MethodGet, "/auth/admin_configured", "")
		return err
	}))
	s.velaUX = ux
	password := "a1" + rand.Text()[:12]
	s.callVelaUX(http.MethodPut, "/auth/init_admin", fmt.Sprintf(`{"name": "admin", "password": %q, "email": "admin@example.com"}`, password))
	ux.token = s.callVelaUX(http.MethodPost, "/auth/login", fmt.Sprintf(`{"username": "admin", "password": %q}`, password)).Get("accessToken").Str
}

func (ux *velaUX) call(ctx context.Context, method, path, body string) (gjson.Result, error) {
	request, err := http.NewRequestWithContext(ctx, method, ux.url+path, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "Authorization": {"Bearer " + ux.token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return gjson.ParseBytes(answer), err
}

func (s *site) callVelaUX(method, path, body string) gjson.Result {
	s.Helper()
	answer, err := s.velaUX.call(s.Context(), method, path, body)
	s.must(err)
	return answer
}

// awaitVelaUX reads a path until a field of the answer has a value.
func (s *site) awaitVelaUX(path, field, want string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprintf("%s of %s to be %q", field, path, want), func() error {
		answer, err := s.velaUX.call(s.Context(), http.MethodGet, path, "")
		if err == nil && answer.Get(field).String() != want {
			err = fmt.Errorf("the answer is %.2000s", answer)
		}
		return err
	})
}

func (s *site) testVelaUX() {
	given(s.T, "MIZZEN_VELAUX")
	// Its forms are made from the schemas that the controller writes.
	for kind, known := range map[string]string{"component": "webservice", "trait": "scaler", "policy": "topology", "workflowstep": "deploy"} {
		s.awaitVelaUX("/definitions/"+known+"?type="+kind, "schema.type", "object")
		listed := s.callVelaUX(http.MethodGet, "/definitions?queryAll=true&type="+kind, "").Get("definitions.#.name")
		s.requireText(listed.Raw, strconv.Quote(known))
		for _, name := range listed.Array() {
			if _, err := s.velaUX.call(s.Context(), http.MethodGet, "/definitions/"+name.Str+"?type="+kind, ""); err != nil {
				s.Errorf("%.300s", err)
			}
		}
	}
	s.awaitVelaUX("/definitions/webservice?type=component", `uiSchema.#(jsonKey=="image").validate.required`, "true")

	const app = "/applications/portal"
	s.callVelaUX(http.MethodPost, "/applications", `{"name": "portal", "project": "default", "envBinding": [{"name": "default"}], "component": {
		"name": "front", "componentType": "webservice", "properties": "{\"image\": \"example/front\", \"ports\": [{\"port\": 80, \"expose\": true}]}"}}`)
	// VelaUX refuses a second deployment until it has seen the first one end.
	for deployed := 1; deployed <= 2; deployed++ {
		s.callVelaUX(http.MethodPost, app+"/deploy", `{"workflowName": "workflow-default", "triggerType": "api"}`)
		s.awaitVelaUX(app+"/revisions", `revisions.#(status=="complete")#|#`, strconv.Itoa(deployed))
		s.awaitVelaUX(app+"/workflows/workflow-default/records", `records.#(status=="succeeded")#|#`, strconv.Itoa(deployed))
	}
	s.awaitVelaUX(app+"/envs/default/status", "status.status", "running")
	for view, want := range map[string][2]string{
		"component-pod-view":             {"podList.0.status.phase", "Running"},
		"service-endpoints-view":         {"endpoints.0.endpoint.host", "front.default"},
		"service-applied-resources-view": {`resources.#(kind=="Service").name`, "front"},
		"application-resource-tree-view": {`resources.#(kind=="Deployment").resourceTree.leafNodes.0.kind`, "ReplicaSet"},
	} {
		s.awaitVelaUX("/query?velaql="+url.QueryEscape(view+"{appNs=default,appName=portal}.status"), want[0], want[1])
	}

	s.create(`
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: by-hand, namespace: default}
spec:
  components: [{name: by-hand, type: webservice, properties: {image: example/web}}]`)
	s.awaitVelaUX("/applications", `applications.#(name=="by-hand").name`, "by-hand")
	s.awaitVelaUX("/applications/by-hand/revisions", "revisions.0.status", "complete")

	s.callVelaUX(http.MethodPost, app+"/envs/default/recycle", "")
	s.awaitGone(application("default", "portal"), object{"apps/v1", "Deployment", "default", "front"})
}
