// Package image packs mizzen-core's image as an OCI archive, with no container engine.
//
// The archive depends on the names and contents of the files alone. test/dist holds it equal to what the Dockerfile builds.
package image

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// Program is the name of the image, and of the program at the top of it.
const Program = "mizzen-core"

// annotationName is the name under which containerd and Docker load an image.
const annotationName = "io.containerd.image.name"

// Image is one release, for any number of architectures.
type Image struct {
	Version, Commit string
	Roots           []Root
}

// Root is a folder with the files for one architecture of Linux.
type Root struct{ Architecture, Folder string }

// Names returns the image's names. The first has the chart's default tag. KubeVela's addons take a tag that is a version for
// KubeVela's own, and would refuse ours as too old, so the second has one that is no version.
func Names(version string) (names []reference.NamedTagged, _ error) {
	for _, tag := range []string{version, "mizzen-" + version} {
		repository, err := reference.ParseNormalizedNamed(Program)
		if err != nil {
			return nil, err
		}
		name, err := reference.WithTag(repository, tag)
		if err != nil {
			return nil, fmt.Errorf("an image cannot have the tag %q", tag)
		}
		names = append(names, name)
	}
	return names, nil
}

// Write writes the archive, and returns the digest of the image's index.
func (i Image) Write(archive string) (digest string, _ error) {
	names, err := Names(i.Version)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "mizzen-image-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	index, err := i.index(scratch)
	if err != nil {
		return "", err
	}
	folder, err := layout.Write(filepath.Join(scratch, "layout"), empty.Index)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		named := layout.WithAnnotations(map[string]string{ocispec.AnnotationRefName: name.Tag(), annotationName: name.String()})
		if err := folder.AppendIndex(index, named); err != nil {
			return "", err
		}
	}
	hash, err := index.Digest()
	if err != nil {
		return "", err
	}
	return hash.String(), writeTar(archive, string(folder), false)
}

func (i Image) index(scratch string) (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for n, root := range i.Roots {
		image, err := i.image(root, filepath.Join(scratch, fmt.Sprint("layer-", n)))
		if err != nil {
			return nil, fmt.Errorf("linux/%s: %w", root.Architecture, err)
		}
		platform := &v1.Platform{OS: "linux", Architecture: root.Architecture}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: plainImage{image}, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index, nil
}

// plainImage has no artifact type in the index. Older tools drop that field as they push, which changes the digest.
type plainImage struct{ v1.Image }

// Descriptor is what mutate.AppendManifests puts into the index.
func (p plainImage) Descriptor() (*v1.Descriptor, error) {
	descriptor, err := partial.Descriptor(p.Image)
	if err == nil {
		descriptor.ArtifactType = ""
	}
	return descriptor, err
}

func (i Image) image(root Root, layerFile string) (v1.Image, error) {
	if err := writeTar(layerFile, root.Folder, true); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromFile(layerFile, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: root.Architecture, Created: v1.Time{Time: epoch}, RootFS: v1.RootFS{Type: "layers"}, Config: i.config(),
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(base, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: epoch}}})
}

// config is the last stage of the Dockerfile, which gives the reasons.
func (i Image) config() v1.Config {
	return v1.Config{
		Labels: map[string]string{
			ocispec.AnnotationTitle: Program, ocispec.AnnotationLicenses: "Apache-2.0",
			ocispec.AnnotationVersion: i.Version, ocispec.AnnotationRevision: i.Commit,
		},
		User:       "65532:65532",
		Env:        []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/tmp"},
		WorkingDir: "/tmp",
		Entrypoint: []string{"/" + Program},
	}
}
