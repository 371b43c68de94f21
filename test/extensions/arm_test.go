package extensions_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
)

// The ways in which ARM ends a write.
const (
	atOnce       = "at once"
	byOperation  = "Azure-AsyncOperation"
	byLocation   = "Location"
	byState      = "provisioningState"
	tenant       = "11111111-1111-1111-1111-111111111111"
	clientSecret = "the client's secret"
	accessToken  = "an-access-token"
)

var pollingStyles = []string{byOperation, byLocation, byState}

type document = map[string]any

// armServer stands in for one subscription of Azure Resource Manager, and for the server that gives its tokens.
// Like ARM it ignores the case of IDs, normalises locations, adds fields, and withholds passwords.
type armServer struct {
	*httptest.Server
	subscription string

	mu sync.Mutex
	armState
}

type armState struct {
	style string
	// held keeps operations running. Otherwise each ends once it has been looked at more often than patience.
	held     bool
	patience int
	// leavesNoTrace makes a write show the state from before it, and undoes one that fails.
	leavesNoTrace bool
	// outcome is the error code with which operations end, if any.
	outcome string
	// pollHost and retryAfter go into the answers that start an operation.
	pollHost, retryAfter string
	// intercept may answer a call of ARM itself. after runs before the answer to one is sent.
	intercept func(http.ResponseWriter, armCall) bool
	after     func(armCall)

	resources  map[string]document
	operations map[string]*armOperation
	creations  map[string]int
	key        string
	calls      []armCall
}

type armCall struct {
	method, path string
	at           time.Time
}

func (c armCall) isPoll() bool { return strings.Contains(c.path, "/operations/") }

type armOperation struct {
	id, style, failure string
	deletes, ended     bool
	looks              int
	before             document
}

func newARM(t *testing.T, style string) *armServer {
	a := &armServer{subscription: uuid.NewString(), armState: armState{
		style: style, key: "first key", resources: map[string]document{}, operations: map[string]*armOperation{}, creations: map[string]int{},
	}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /"+tenant+"/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		base := a.URL + "/" + tenant
		answer(w, http.StatusOK, document{"issuer": base + "/v2.0", "token_endpoint": base + "/token", "authorization_endpoint": base + "/authorize"})
	})
	routes.HandleFunc("POST /"+tenant+"/token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_secret") != clientSecret && r.FormValue("client_assertion") != clientSecret {
			answer(w, http.StatusUnauthorized, document{"error": "invalid_client", "error_description": "The secret is wrong. Trace ID: " + uuid.NewString()})
			return
		}
		answer(w, http.StatusOK, document{"token_type": "Bearer", "expires_in": 3600, "access_token": accessToken})
	})
	routes.HandleFunc("/subscriptions/"+a.subscription+"/", a.serve)
	a.Server = httptest.NewTLSServer(routes)
	t.Cleanup(a.Close)
	a.resources[a.id("")] = document{"properties": document{"provisioningState": "Succeeded"}}
	return a
}

// id is that of a storage account in the group shop, or without a name that of the group.
func (a *armServer) id(account string) string {
	id := "/subscriptions/" + a.subscription + "/resourcegroups/shop"
	if account != "" {
		id += "/providers/microsoft.storage/storageaccounts/" + account
	}
	return id
}

// with reads or changes the state.
func (a *armServer) with(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *armServer) callsOf(methods ...string) (calls []armCall) {
	a.with(func() { calls = slices.Clone(a.calls) })
	return slices.DeleteFunc(calls, func(c armCall) bool { return len(methods) > 0 && !slices.Contains(methods, c.method) })
}

func (a *armServer) count(methods ...string) int { return len(a.callsOf(methods...)) }

// stored returns a resource as JSON, or "null".
func (a *armServer) stored(id string) (text string) {
	a.with(func() {
		encoded, _ := json.Marshal(a.resources[id])
		text = string(encoded)
	})
	return text
}

func (a *armServer) has(id string) bool { return a.stored(id) != "null" }

func (a *armServer) created(id string) (times int) {
	a.with(func() { times = a.creations[id] })
	return times
}

// refuse answers every call of a method with an error, until the result is called.
func (a *armServer) refuse(method string, status int, code, retryAfter string) (lift func()) {
	a.with(func() {
		a.intercept = func(w http.ResponseWriter, call armCall) bool {
			if call.method == method {
				w.Header().Set("Retry-After", retryAfter)
				armError(w, status, code)
			}
			return call.method == method
		}
	})
	return func() { a.with(func() { a.intercept = nil }) }
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func errorOf(code string) document {
	return document{"code": code, "message": "The cause of " + code + "."}
}

func armError(w http.ResponseWriter, status int, code string) {
	answer(w, status, document{"error": errorOf(code)})
}

func (a *armServer) serve(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	call := armCall{method: r.Method, path: strings.ToLower(r.URL.Path), at: time.Now()}
	a.calls = append(a.calls, call)
	w.Header().Set("x-ms-ratelimit-remaining-subscription-reads", "249")
	switch id := call.path; {
	case r.Header.Get("Authorization") != "Bearer "+accessToken:
		armError(w, http.StatusUnauthorized, "InvalidAuthenticationToken")
	case r.URL.Query().Get("api-version") == "":
		armError(w, http.StatusBadRequest, "MissingApiVersionParameter")
	case a.intercept != nil && a.intercept(w, call):
	case call.isPoll():
		a.poll(w, a.operations[path.Base(id)])
	case r.Method == http.MethodPut:
		a.put(w, r, id)
	case r.Method == http.MethodDelete:
		a.delete(w, id)
	case r.Method == http.MethodPost && path.Base(id) == "listkeys" && a.resources[path.Dir(id)] != nil:
		answer(w, http.StatusOK, document{"keys": []document{{"keyName": "key1", "value": a.key}}})
	case path.Base(id) == "resources" && a.resources[path.Dir(id)] != nil:
		a.list(w, path.Dir(id))
	default:
		a.get(w, id)
	}
	if a.after != nil {
		a.after(call)
	}
}

func (a *armServer) get(w http.ResponseWriter, id string) {
	a.look(a.running(id))
	if a.resources[id] == nil {
		armError(w, http.StatusNotFound, "ResourceNotFound")
		return
	}
	answer(w, http.StatusOK, a.shown(id))
}

// list answers with the resources of a group.
func (a *armServer) list(w http.ResponseWriter, group string) {
	resources := []document{}
	for _, id := range slices.Sorted(maps.Keys(a.resources)) {
		if below, inGroup := strings.CutPrefix(id, group+"/providers/"); inGroup && a.resources[id] != nil {
			resources = append(resources, document{"id": id, "type": path.Dir(below), "name": path.Base(below)})
		}
	}
	answer(w, http.StatusOK, document{"value": resources})
}

func (a *armServer) shown(id string) document {
	resource := maps.Clone(a.resources[id])
	properties := maps.Clone(resource["properties"].(document))
	delete(properties, "password")
	resource["id"], resource["name"], resource["etag"], resource["properties"] = id, path.Base(id), uuid.NewString(), properties
	return resource
}

func (a *armServer) put(w http.ResponseWriter, r *http.Request, id string) {
	resource := document{"properties": document{}}
	group, _, _ := strings.Cut(id, "/providers/")
	switch {
	case json.NewDecoder(r.Body).Decode(&resource) != nil:
		armError(w, http.StatusBadRequest, "InvalidRequestContent")
	case group != id && a.resources[group] == nil:
		armError(w, http.StatusNotFound, "ResourceGroupNotFound")
	case a.running(id) != nil:
		armError(w, http.StatusConflict, "AnotherOperationInProgress")
	default:
		if location, given := resource["location"].(string); given {
			resource["location"] = strings.ToLower(strings.ReplaceAll(location, " ", ""))
		}
		status := http.StatusOK
		if a.resources[id] == nil {
			status = http.StatusCreated
			a.creations[id]++
		}
		operation, state := &armOperation{id: id, style: a.style, before: a.resources[id]}, "Updating"
		a.resources[id] = resource
		if a.leavesNoTrace {
			state = "Succeeded"
		}
		a.begin(w, operation, state)
		if a.style == byLocation {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		answer(w, status, a.shown(id))
	}
}

func (a *armServer) delete(w http.ResponseWriter, id string) {
	switch {
	case a.resources[id] == nil:
		w.WriteHeader(http.StatusNoContent)
	case a.running(id) != nil && !a.running(id).deletes:
		a.look(a.running(id))
		armError(w, http.StatusConflict, "AnotherOperationInProgress")
	case a.style == atOnce:
		a.begin(w, &armOperation{id: id, style: atOnce, deletes: true}, "Deleting")
	case a.style == byOperation:
		a.begin(w, &armOperation{id: id, style: byOperation, deletes: true}, "Deleting")
		w.WriteHeader(http.StatusAccepted)
	default: // a deletion that is accepted always has a URL
		a.begin(w, &armOperation{id: id, style: byLocation, deletes: true}, "Deleting")
		w.WriteHeader(http.StatusAccepted)
	}
}

func (a *armServer) begin(w http.ResponseWriter, operation *armOperation, state string) {
	name := uuid.NewString()
	if earlier := a.running(operation.id); earlier != nil {
		operation = earlier
	}
	a.operations[name] = operation
	a.setState(operation.id, state)
	host := a.URL
	if a.pollHost != "" {
		host = a.pollHost
	}
	switch operation.style {
	case atOnce:
		a.end(operation)
	case byOperation, byLocation:
		w.Header().Set(operation.style, fmt.Sprintf("%s/subscriptions/%s/operations/%s?api-version=1&s=%s", host, a.subscription, name, strings.Repeat("s", 3800)))
	}
	if a.retryAfter != "" {
		w.Header().Set("Retry-After", a.retryAfter)
	}
}

func (a *armServer) setState(id, state string) {
	a.resources[id]["properties"].(document)["provisioningState"] = state
}

func (a *armServer) running(id string) *armOperation {
	for _, operation := range a.operations {
		if operation.id == id && !operation.ended {
			return operation
		}
	}
	return nil
}

func (a *armServer) look(operation *armOperation) {
	if operation == nil || operation.ended || a.held {
		return
	}
	operation.looks++
	if operation.looks > a.patience {
		a.end(operation)
	}
}

func (a *armServer) end(operation *armOperation) {
	operation.ended, operation.failure = true, a.outcome
	switch {
	case operation.failure != "" && a.leavesNoTrace:
		a.resources[operation.id] = operation.before
	case operation.failure != "":
		a.setState(operation.id, "Failed")
	case operation.deletes:
		maps.DeleteFunc(a.resources, func(id string, _ document) bool { return strings.HasPrefix(id+"/", operation.id+"/") })
	default:
		a.setState(operation.id, "Succeeded")
	}
}

func (a *armServer) poll(w http.ResponseWriter, operation *armOperation) {
	a.look(operation)
	switch {
	case operation == nil:
		armError(w, http.StatusNotFound, "OperationNotFound")
	case operation.style == byOperation && !operation.ended:
		answer(w, http.StatusOK, document{"status": "InProgress"})
	case operation.style == byOperation && operation.failure != "":
		answer(w, http.StatusOK, document{"status": "Failed", "error": errorOf(operation.failure)})
	case operation.style == byOperation:
		answer(w, http.StatusOK, document{"status": "Succeeded"})
	case !operation.ended:
		w.WriteHeader(http.StatusAccepted)
	case operation.failure != "":
		armError(w, http.StatusBadRequest, operation.failure)
	case operation.deletes:
		w.WriteHeader(http.StatusNoContent)
	default:
		a.get(w, operation.id)
	}
}
