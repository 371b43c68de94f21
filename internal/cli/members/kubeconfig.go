package members

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"mizzen.dev/mizzen/internal/kube/manifests"
)

// Kubeconfig is the chosen context of a kubeconfig file.
type Kubeconfig struct {
	// ClusterName is what the file calls the cluster.
	ClusterName string

	server clientcmdv1.Cluster
	user   clientcmdv1.AuthInfo
	// folder is where relative paths start.
	folder string
}

// ReadKubeconfig reads a file, or stdin for "-". An empty context means the current one, or else the only one.
//
// It does not use client-go's loader, whose errors can quote the whole file.
func ReadKubeconfig(path string, stdin io.Reader, context string) (*Kubeconfig, error) {
	file, fault := readFile(path, stdin)
	if fault != nil {
		return nil, fault
	}
	config, err := decode(file)
	if err != nil {
		return nil, withoutValues(err, file)
	}
	k := &Kubeconfig{folder: filepath.Dir(path)}
	if err := k.choose(config, context); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return k, nil
}

func readFile(path string, stdin io.Reader) (manifests.File, *manifests.Error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return manifests.File{}, &manifests.Error{Position: manifests.Position{File: path}, Problem: "it is a folder"}
	}
	files, errs := manifests.Finder{Stdin: stdin}.Read(path)
	if len(errs) > 0 {
		return manifests.File{}, errs[0]
	}
	return files[0], nil
}

func decode(file manifests.File) (*clientcmdv1.Config, error) {
	documents, errs := file.Parse()
	switch {
	case len(errs) > 0:
		return nil, errs[0]
	case len(documents) != 1:
		return nil, fmt.Errorf("%s has %d documents, and a kubeconfig is one", file.Name, len(documents))
	case documents[0].Kind != "Config":
		return nil, fmt.Errorf("%s is not a kubeconfig, whose kind is Config", file.Name)
	}
	config := &clientcmdv1.Config{}
	data, err := json.Marshal(documents[0].Object)
	if err == nil {
		err = utiljson.Unmarshal(data, config)
	}
	if _, is := errors.AsType[base64.CorruptInputError](err); is {
		return nil, fmt.Errorf("%s: a field that ends in -data is not base64", file.Name)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return config, nil
}

var longWord = regexp.MustCompile(`[\w+/=.-]{6,}`)

// withoutValues hides whatever a parser has quoted from the file, other than a key.
func withoutValues(err error, file manifests.File) error {
	text, _ := file.Text() // an error of encoding quotes nothing
	problem, named := strings.CutPrefix(err.Error(), file.Name)
	problem = longWord.ReplaceAllStringFunc(problem, func(word string) string {
		if stem := strings.Trim(word, "."); strings.Contains(text, stem) && stem != "Config" && !strings.Contains(text, stem+":") {
			return "***"
		}
		return word
	})
	if named {
		problem = file.Name + problem
	}
	return errors.New(problem)
}

func (k *Kubeconfig) choose(config *clientcmdv1.Config, name string) error {
	name = cmp.Or(name, config.CurrentContext)
	if name == "" && len(config.Contexts) == 1 {
		name = config.Contexts[0].Name
	}
	context, err := find("context", name, config.Contexts, func(c clientcmdv1.NamedContext) string { return c.Name })
	if err != nil && len(config.Contexts) > 0 {
		return fmt.Errorf("%w; choose with --from-context", err)
	} else if err != nil {
		return err
	}
	server, err := find("cluster", context.Context.Cluster, config.Clusters, func(c clientcmdv1.NamedCluster) string { return c.Name })
	if err != nil {
		return fmt.Errorf("context %q: %w", name, err)
	}
	user, err := find("user", context.Context.AuthInfo, config.AuthInfos, func(u clientcmdv1.NamedAuthInfo) string { return u.Name })
	if err != nil {
		return fmt.Errorf("context %q: %w", name, err)
	}
	k.ClusterName, k.server, k.user = server.Name, server.Cluster, user.AuthInfo
	return nil
}

func find[T any](kind, name string, all []T, nameOf func(T) string) (found T, _ error) {
	var names []string
	count := 0
	for _, item := range all {
		names = append(names, nameOf(item))
		if nameOf(item) == name {
			found, count = item, count+1
		}
	}
	switch {
	case len(all) == 0:
		return found, fmt.Errorf("the file has no %s", kind)
	case name == "":
		return found, fmt.Errorf("no %s is chosen out of %q", kind, names)
	case count == 0:
		return found, fmt.Errorf("there is no %s %q, only %q", kind, name, names)
	case count > 1:
		return found, fmt.Errorf("%d entries are for the %s %q", count, kind, name)
	}
	return found, nil
}

// content returns a field that is either in the kubeconfig or in a file that it names. An error does not quote the path,
// since a credential is easily put in its place.
func (k *Kubeconfig) content(field string, inline []byte, path string) ([]byte, error) {
	// What kubectl puts in the place of data happens to be base64.
	if shown := base64.StdEncoding.EncodeToString(inline); shown == "DATA+OMITTED" || shown == "REDACTED" {
		return nil, fmt.Errorf("%s-data is %s; 'kubectl config view' prints it only with --raw", field, shown)
	}
	if len(inline) > 0 || path == "" {
		return inline, nil
	}
	hint := ""
	if !filepath.IsAbs(path) {
		// Not cleaned, or "./-" would become standard input.
		path, hint = k.folder+string(filepath.Separator)+path, fmt.Sprintf(" (its path starts in the folder %q)", k.folder)
	}
	var text string
	file, fault := readFile(path, nil)
	if fault == nil {
		text, fault = file.Text()
	}
	if fault != nil {
		return nil, fmt.Errorf("the file that %s names cannot be read: %s%s", field, fault.Problem, hint)
	}
	return []byte(text), nil
}
