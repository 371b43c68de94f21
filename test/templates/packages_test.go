package templates_test

import (
	"context"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	watchPackages = "--enable-external-package-watch-for-default-compiler"
	importsWords  = "import \"ext/words\"\noutput: data: word: words.word"
	notLoaded     = `cannot import "ext/words": no Package with that path is loaded`
	oldSyntax     = `output: data: n: "\(len([1] + [2] * 2))"`
)

// pkg returns a Package under ext/ that has not been created.
func (s scene) pkg(name, source string) *cuev1alpha1.Package {
	return &cuev1alpha1.Package{ObjectMeta: s.meta(name), Spec: cuev1alpha1.PackageSpec{
		Path: "ext/" + name, Templates: map[string]string{"main.cue": "package " + name + "\n" + source},
	}}
}

func TestPackagesAreLoadedAtTheStart(t *testing.T) {
	s, elsewhere := newScene(t), newScene(t)
	words, remote := elsewhere.pkg("words", `word: "first"`), elsewhere.pkg("remote", `#Ask: {#do: "ask", #provider: "remote", $params: {...}, $returns?: {...}}`)
	remote.Spec.Provider = &cuev1alpha1.Provider{Protocol: "http", Endpoint: s.serve(mirror) + "/v1", Header: map[string]string{"Key": "k"}}
	s.create(words)
	s.create(remote)
	s.create(elsewhere.pkg("broken", "{"))
	env.StartManager(t, env.Config)
	env.Update(s, words, func() { words.Spec.Templates["main.cue"] = `word: "second"` })

	s.requireData(s.submit("words", importsWords), map[string]string{"word": "first"})
	s.requireData(s.submit("remote", "import \"ext/remote\"\nc: remote.#Ask & {$params: n: 1}\noutput: data: c.$returns"),
		map[string]string{"entries": `POST /v1/ask k {"n":1}`})
	s.waitMessage(s.submit("broken", "import \"ext/broken\"\noutput: broken.x"), `cannot import "ext/broken": syntax error at line 2 of main.cue`)

	app := s.app("old", oldSyntax)
	definition := &v1beta1.ComponentDefinition{ObjectMeta: s.meta("snippets")}
	definition.Spec.Schematic = schematic(`output: {apiVersion: "v1", kind: "ConfigMap"}`)
	definition.Spec.Status = &v1beta1.StatusSnippets{CustomStatus: "import \"ext/words\"\nmessage: ([0] + [words.word])[1]"}
	s.create(definition)
	app.Spec.Components = append(app.Spec.Components, v1beta1.Component{Name: "snippets", Type: "snippets"})
	s.create(app)
	s.requireData(app, map[string]string{"n": "3"})
	if got := app.Status.Services; len(got) != 2 || got[0].Message+got[1].Message != "first" {
		t.Errorf("the services are %+v, want one with the Package's word as its message", got)
	}
}

func TestWatchedPackagesNeedNoRestart(t *testing.T) {
	s := newScene(t)
	env.StartManager(t, env.Config, watchPackages)
	app := s.submit("app", importsWords)
	s.waitMessage(app, notLoaded)
	words := s.pkg("words", "{")
	s.create(words)
	s.waitMessage(app, "syntax error")
	env.Update(s, words, func() { words.Spec.Templates["main.cue"] = `word: "mended"` })
	s.requireData(app, map[string]string{"word": "mended"})
}

func TestPackagesAndOldSyntaxCanBeTurnedOff(t *testing.T) {
	s := newScene(t)
	s.create(s.pkg("words", `word: "unseen"`))
	env.StartManager(t, env.Config, "--enable-external-package-for-default-compiler=false", "--enable-cue-version-compatibility=false")
	s.waitMessage(s.submit("words", importsWords), notLoaded)
	s.waitMessage(s.submit("old", oldSyntax), "superseded by list.")
}

func TestTheManagerStartsWithoutThePackageCRD(t *testing.T) {
	s := newScene(t)
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "packages.cue.oam.dev"}}
	env.WaitFor(s, crd, "the CRD", func() bool { return true })
	again := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}, Spec: crd.Spec}
	testenv.Must(s, env.Client.Delete(s.Context(), crd))
	env.WaitGone(s, crd)
	t.Cleanup(func() {
		testenv.Must(s, env.Client.Create(context.Background(), again))
		testenv.Eventually(s, "Packages to be served again", func() error { return env.Client.List(context.Background(), &cuev1alpha1.PackageList{}) })
	})
	env.StartManager(t, env.Config, watchPackages)
	s.requireData(s.submit("app", `output: data: a: "1"`), map[string]string{"a": "1"})
}
