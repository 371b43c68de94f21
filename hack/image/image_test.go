package image

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pack returns the archive of two architectures, whose files have that mode and age.
func pack(t *testing.T, mode os.FileMode, age time.Duration) (archive, digest string) {
	t.Helper()
	image := Image{Version: "v0.1.0", Commit: "c0ffee"}
	for _, architecture := range []string{"amd64", "arm64"} {
		root := Root{Architecture: architecture, Folder: t.TempDir()}
		program, then := filepath.Join(root.Folder, Program), time.Now().Add(-age)
		must(0, os.WriteFile(program, []byte(architecture), mode))
		must(0, os.Chtimes(program, then, then))
		image.Roots = append(image.Roots, root)
	}
	archive = filepath.Join(t.TempDir(), "image.tar")
	return archive, must(image.Write(archive))
}

func TestTheSameFilesGiveTheSameArchive(t *testing.T) {
	first, _ := pack(t, 0o755, 0)
	second, _ := pack(t, 0o700, time.Hour)
	if !bytes.Equal(must(os.ReadFile(first)), must(os.ReadFile(second))) {
		t.Error("the archives differ")
	}
}

func TestBothTagsNameAnIndexOfEveryArchitecture(t *testing.T) {
	archive, digest := pack(t, 0o755, 0)
	folder := t.TempDir()
	must(exec.Command("tar", "-xf", archive, "-C", folder).Output())
	top := must(layout.ImageIndexFromPath(folder))
	must(0, validate.Index(top))

	var tags, platforms []string
	for _, entry := range must(top.IndexManifest()).Manifests {
		tags = append(tags, entry.Annotations[ocispec.AnnotationRefName])
		if entry.Digest.String() != digest {
			t.Errorf("%v names %s, want %s", entry.Annotations, entry.Digest, digest)
		}
		index := must(top.ImageIndex(entry.Digest))
		for _, image := range must(index.IndexManifest()).Manifests {
			config := must(must(index.Image(image.Digest)).ConfigFile())
			platforms = append(platforms, image.Platform.String()+" "+config.Architecture+image.ArtifactType)
		}
	}
	if diff := cmp.Diff([]string{"v0.1.0", "mizzen-v0.1.0"}, tags); diff != "" {
		t.Fatalf("the tags (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"linux/amd64 amd64", "linux/arm64 arm64", "linux/amd64 amd64", "linux/arm64 arm64"}, platforms); diff != "" {
		t.Errorf("the platforms (-want +got):\n%s", diff)
	}
	if _, err := semver.NewVersion(tags[1]); err == nil {
		t.Errorf("KubeVela's addons would take %s for KubeVela's version", tags[1])
	}
}
