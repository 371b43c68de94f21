package fakemember

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
)

var (
	requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	statusKind   = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
)

func (m *Member) serve(w http.ResponseWriter, r *http.Request) {
	info, err := requestInfos.NewRequestInfo(r)
	if err != nil {
		writeError(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if token == m.controllerToken {
		m.count(describe(info, r))
	}
	if !m.awaitRecovery(r.Context()) {
		return
	}
	switch document, isDocument := m.api.documents[r.URL.Path]; {
	case token != m.controllerToken && token != m.adminToken:
		err = apierrors.NewUnauthorized("Unauthorized")
	case isDocument:
		w.Header().Set("Content-Type", document.contentType)
		_, _ = w.Write(document.body) // the client may have gone
	case info.IsResourceRequest:
		err = m.serveResource(w, r, info)
	default:
		http.NotFound(w, r)
	}
	if err != nil {
		writeError(w, err)
	}
}

func describe(info *request.RequestInfo, r *http.Request) string {
	text := info.Verb + " " + cmp.Or(path.Join(info.Resource, info.Subresource), info.Path)
	if r.URL.Query().Has("dryRun") {
		text += " (dry run)"
	}
	return text
}

func (m *Member) serveResource(w http.ResponseWriter, r *http.Request, info *request.RequestInfo) error {
	served := m.api.resources[schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}]
	if served == nil || served.managers[info.Subresource] == nil {
		return unsupported(info, r)
	}
	t := target{resource: served, NamespacedName: types.NamespacedName{Name: info.Name}, subresource: info.Subresource}
	if served.namespaced {
		t.Namespace = info.Namespace
	}
	switch info.Verb {
	case "get":
		object, err := m.store.get(t)
		if err == nil {
			writeJSON(w, http.StatusOK, object.json)
		}
		return err
	case "list", "watch":
		return m.serveCollection(w, r, t)
	case "create", "update", "patch", "delete":
		return m.serveWrite(w, r, t)
	default:
		return unsupported(info, r)
	}
}

func unsupported(info *request.RequestInfo, r *http.Request) error {
	return apierrors.NewBadRequest(fmt.Sprintf("a fake member cannot %s", describe(info, r)))
}

func (m *Member) serveCollection(w http.ResponseWriter, r *http.Request, t target) error {
	var options metav1.ListOptions
	err := scheme.ParameterCodec.DecodeParameters(r.URL.Query(), t.resource.GroupVersion(), &options)
	byLabel, labelErr := labels.Parse(options.LabelSelector)
	byField, fieldErr := fields.ParseSelector(options.FieldSelector)
	if err := errors.Join(err, labelErr, fieldErr); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	for _, requirement := range byField.Requirements() {
		if requirement.Field != "metadata.name" && requirement.Field != "metadata.namespace" {
			return apierrors.NewBadRequest("a fake member cannot select by " + requirement.Field)
		}
	}
	selected := selection{target: t, labels: byLabel, fields: byField}
	if options.Watch {
		return m.watch(r.Context(), w, selected, options)
	}
	// A server may ignore a limit, and answer with the whole list.
	objects, version := m.store.list(selected)
	list := metav1.List{
		TypeMeta: metav1.TypeMeta{APIVersion: t.resource.GroupVersion().String(), Kind: t.resource.kind.Kind + "List"},
		ListMeta: metav1.ListMeta{ResourceVersion: strconv.FormatInt(version, 10)},
		Items:    make([]runtime.RawExtension, len(objects)),
	}
	for i, object := range objects {
		list.Items[i].Raw = object.json
	}
	text, err := json.Marshal(list)
	if err == nil {
		writeJSON(w, http.StatusOK, text)
	}
	return err
}

func (m *Member) serveWrite(w http.ResponseWriter, r *http.Request, t target) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	program, _, _ := strings.Cut(r.UserAgent(), "/")
	asked := write{target: t, manager: cmp.Or(query.Get("fieldManager"), program), dryRun: query.Has("dryRun"), force: query.Get("force") == "true"}
	if r.Method == http.MethodDelete {
		return m.serveDelete(w, asked, body)
	}
	written, err := m.write(r, asked, body)
	if err != nil {
		return err
	}
	code := http.StatusOK
	if written.created {
		code = http.StatusCreated
	}
	writeJSON(w, code, written.json)
	if t.resource.GroupVersionResource == deploymentsResource && t.subresource == "" && !asked.dryRun {
		go m.workloads.rollOut(written.NamespacedName)
	}
	return nil
}

func (m *Member) write(r *http.Request, asked write, body []byte) (result, error) {
	if r.Method == http.MethodPatch {
		return m.store.patch(asked, types.PatchType(r.Header.Get("Content-Type")), body)
	}
	object, err := asked.resource.decode(body)
	switch {
	case err != nil:
		return result{}, apierrors.NewBadRequest(err.Error())
	case r.Method == http.MethodPost:
		return m.store.create(asked, object)
	default:
		return m.store.update(asked, object)
	}
}

func (m *Member) serveDelete(w http.ResponseWriter, asked write, body []byte) error {
	var options metav1.DeleteOptions
	if len(body) > 0 {
		if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, new(asked.resource.GroupVersion().WithKind("DeleteOptions")), &options); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
	}
	asked.dryRun = asked.dryRun || len(options.DryRun) > 0
	kept, err := m.store.remove(asked, options.Preconditions)
	switch {
	case err != nil:
	case kept != nil:
		writeJSON(w, http.StatusOK, kept.json)
	default:
		writeJSON(w, http.StatusOK, encodeStatus(metav1.Status{Status: metav1.StatusSuccess}))
	}
	return err
}

func writeJSON(w http.ResponseWriter, code int, text []byte) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(code)
	_, _ = w.Write(text) // the client may have gone
}

func writeError(w http.ResponseWriter, err error) {
	status := statusOf(err)
	writeJSON(w, int(status.Code), encodeStatus(status))
}

func statusOf(err error) metav1.Status {
	if known, is := errors.AsType[*apierrors.StatusError](err); is {
		return known.Status()
	}
	return metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
}

func encodeStatus(status metav1.Status) []byte {
	status.TypeMeta = statusKind
	text, _ := json.Marshal(status) // a Status always encodes
	return text
}
