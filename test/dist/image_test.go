package dist_test

import (
	"archive/tar"
	"crypto/sha256"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"mizzen.dev/mizzen/test/testenv"
)

// imageContent has an image's configuration, and the mode and digest of each of its files.
type imageContent struct {
	Config v1.Config
	Files  map[string]string
}

func describeFile(t *testing.T, mode fs.FileMode, content io.Reader) string {
	t.Helper()
	if mode.IsDir() {
		return mode.String()
	}
	digest := sha256.New()
	_, err := io.Copy(digest, content)
	testenv.Must(t, err)
	return fmt.Sprintf("%s %x", mode, digest.Sum(nil))
}

// checkImage takes an archive with this machine's platform alone.
func checkImage(t *testing.T, archive, commit string) {
	built, root := followDockerfile(t, map[string]string{
		"TARGETOS": "linux", "TARGETARCH": runtime.GOARCH, "VERSION": version, "COMMIT": commit, "TRIMPATH": "false",
	})
	if diff := cmp.Diff(built, openImage(t, archive)); diff != "" {
		t.Errorf("the images differ (-Dockerfile +archive):\n%s", diff)
	}

	if !regexp.MustCompile(`^[1-9]\d*(:|$)`).MatchString(built.Config.User) {
		t.Errorf("the kubelet cannot tell that the user %q is not root", built.Config.User)
	}
	for _, folder := range []string{"tmp", "var/log"} {
		if mode := built.Files[folder]; mode != "dtrwxrwxrwx" {
			t.Errorf("/%s has the mode %q, and must be writable", folder, mode)
		}
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(read(t, root, "etc/ssl/certs/ca-certificates.crt"))) {
		t.Error("there are no root certificates")
	}
	if len(built.Config.Entrypoint) != 1 {
		t.Fatalf("the entry point %q does not take flags alone", built.Config.Entrypoint)
	}
	program := root + built.Config.Entrypoint[0]
	binary, err := elf.Open(program)
	testenv.Must(t, err)
	defer binary.Close()
	if binary.Section(".interp") != nil {
		t.Error("the binary needs a dynamic loader, which the image lacks")
	}
	if got := run(t, root, nil, program, "--version"); !strings.Contains(got, version+" (commit "+commit) {
		t.Errorf("--version gives %q", got)
	}
}

func openImage(t *testing.T, archive string) imageContent {
	t.Helper()
	folder := t.TempDir()
	run(t, folder, nil, "tar", "-xf", archive)
	first := func(index v1.ImageIndex, err error) v1.Hash {
		testenv.Must(t, err)
		manifest, err := index.IndexManifest()
		testenv.Must(t, err)
		return manifest.Manifests[0].Digest
	}
	top, err := layout.ImageIndexFromPath(folder)
	index, err := top.ImageIndex(first(top, err))
	image, err := index.Image(first(index, err))
	testenv.Must(t, err)
	config, err := image.ConfigFile()
	testenv.Must(t, err)
	layers, err := image.Layers()
	testenv.Must(t, err)

	content := imageContent{Config: config.Config, Files: map[string]string{}}
	for _, layer := range layers {
		stream, err := layer.Uncompressed()
		testenv.Must(t, err)
		for files := tar.NewReader(stream); ; {
			header, err := files.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			testenv.Must(t, err)
			if header.Uid != 0 || header.Gid != 0 {
				t.Errorf("%s is not root's", header.Name)
			}
			content.Files[strings.TrimSuffix(header.Name, "/")] = describeFile(t, header.FileInfo().Mode(), files)
		}
		testenv.Must(t, stream.Close())
	}
	return content
}

// followDockerfile does a builder's work, with the checkout for the build stage. An instruction that it does not know fails the
// test, so that the Dockerfile gains nothing unseen. It also returns the folder with the image's files.
func followDockerfile(t *testing.T, arguments map[string]string) (content imageContent, root string) {
	t.Helper()
	root = filepath.Join(t.TempDir(), "image")
	var variables []string
	declared, isLastStage, isCopied := map[string]string{}, false, false
	content.Config.Labels = map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(read(t, testenv.Root(), "Dockerfile"), "\\\n", "")) {
		line = strings.TrimSpace(line)
		instruction, rest, _ := strings.Cut(line, " ")
		words := strings.Fields(os.Expand(rest, func(name string) string { return declared[name] }))
		switch {
		case instruction == "" || instruction == "#":
		case instruction == "FROM":
			declared, variables, isLastStage = map[string]string{}, nil, rest == "scratch"
		case instruction == "ARG":
			for _, word := range words {
				name, _, _ := strings.Cut(word, "=")
				declared[name], variables = arguments[name], append(variables, name+"="+arguments[name])
			}
		case !isLastStage && (instruction == "WORKDIR" || line == "COPY go.mod go.sum ./" || line == "RUN go mod download" || line == "COPY . ."):
		case !isLastStage && instruction == "RUN":
			script := strings.ReplaceAll(regexp.MustCompile(`^--mount=\S+`).ReplaceAllString(rest, ""), " /image", ` "$IMAGE"`)
			run(t, testenv.Root(), append(variables, "IMAGE="+root), "sh", "-c", "umask 022; "+script)
		case isLastStage && line == "COPY --from=build /image/ /":
			isCopied = true
		case isLastStage && instruction == "LABEL":
			for _, word := range words {
				key, value, _ := strings.Cut(word, "=")
				content.Config.Labels[key] = value
			}
		case isLastStage && instruction == "ENV":
			content.Config.Env = append(content.Config.Env, words...)
		case isLastStage && instruction == "USER":
			content.Config.User = rest
		case isLastStage && instruction == "WORKDIR":
			content.Config.WorkingDir = rest
		case isLastStage && instruction == "ENTRYPOINT":
			testenv.Must(t, json.Unmarshal([]byte(rest), &content.Config.Entrypoint))
		default:
			t.Fatalf("this test cannot follow the Dockerfile's line: %s", line)
		}
	}
	if !isCopied {
		t.Fatal("the Dockerfile's last stage has no files")
	}
	content.Files = describeFolder(t, os.DirFS(root))
	return content, root
}

func describeFolder(t *testing.T, folder fs.FS) map[string]string {
	t.Helper()
	files := map[string]string{}
	testenv.Must(t, fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		file, err := folder.Open(name)
		testenv.Must(t, err)
		defer file.Close()
		info, err := file.Stat()
		testenv.Must(t, err)
		files[name] = describeFile(t, info.Mode(), file)
		return nil
	}))
	return files
}
