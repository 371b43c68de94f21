// Command dist writes the files of a release: an archive for each platform, the image, the chart, and their checksums.
// Run it at the top of the checkout, as `make dist` and `make image` do.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"mizzen.dev/mizzen/hack/image"
)

const checksumsName = "checksums.txt"

// release is what is being built, and where to.
type release struct {
	version, commit, dir string
	trimPaths, onlyImage bool
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "The release, such as v0.1.0.")
	flag.StringVar(&r.commit, "commit", "unknown", "The git revision.")
	flag.StringVar(&r.dir, "dir", "dist", "The folder to write to.")
	flag.BoolVar(&r.trimPaths, "trimpath", true, "Keep this machine's paths out of the programs. Builds with and without share no cache.")
	flag.BoolVar(&r.onlyImage, "only-image", false, "Write the image alone.")
	platforms := flag.String("platforms", "", "OS/ARCH pairs, separated by spaces.")
	flag.Parse()
	if err := r.write(strings.Fields(*platforms)); err != nil {
		log.Fatal(err)
	}
}

func (r release) write(platformNames []string) error {
	if _, err := semver.StrictNewVersion(r.number()); err != nil || r.number() == r.version {
		return fmt.Errorf("VERSION is %q; use one such as v0.1.0 or v0.2.0-rc.1", r.version)
	}
	platforms, err := parsePlatforms(platformNames)
	if err != nil {
		return err
	}
	if _, err := image.Names(r.version); err != nil {
		return fmt.Errorf("VERSION is %q, and %w", r.version, err)
	}
	if r.onlyImage {
		platforms = slices.DeleteFunc(platforms, func(p platform) bool { return !p.hasImage() })
	}
	if len(platforms) == 0 {
		return errors.New("PLATFORMS has no linux/ARCH, and the image is for Linux only")
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	// The checksums are written last, and so mark a release as complete.
	checksums := filepath.Join(r.dir, checksumsName)
	if err := os.Remove(checksums); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := r.writePrograms(platforms)
	if err != nil || r.onlyImage {
		return err
	}
	chart, err := r.writeChart()
	if err != nil {
		return fmt.Errorf("packaging the chart: %w", err)
	}
	return writeChecksums(checksums, append([]string{chart}, files...))
}

// writePrograms builds each platform's programs once, for its archive and for the image.
func (r release) writePrograms(platforms []platform) (files []string, _ error) {
	scratch, err := os.MkdirTemp("", "mizzen-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	programs := allPrograms
	if r.onlyImage {
		programs = "./cmd/" + image.Program
	}
	var roots []image.Root
	for _, p := range platforms {
		log.Printf("Building for %s (minutes the first time)", p)
		built := filepath.Join(scratch, p.os+"-"+p.arch)
		if err := r.build(p, programs, built); err != nil {
			return nil, fmt.Errorf("building for %s: %w", p, err)
		}
		if !r.onlyImage {
			archive, err := r.writeArchive(p, built)
			if err != nil {
				return nil, fmt.Errorf("packing the archive for %s: %w", p, err)
			}
			files = append(files, archive)
		}
		if p.hasImage() {
			root, err := imageRoot(p, built)
			if err != nil {
				return nil, fmt.Errorf("writing the image's files for %s: %w", p, err)
			}
			roots = append(roots, root)
		}
	}
	if len(roots) == 0 {
		return files, nil
	}
	archive, err := r.writeImage(roots)
	return append(files, archive), err
}

// number is the version as Helm and the files' names have it.
func (r release) number() string { return strings.TrimPrefix(r.version, "v") }

func (r release) writeChart() (path string, err error) {
	chart, err := loader.Load(filepath.Join("charts", "mizzen"))
	if err != nil {
		return "", err
	}
	chart.Metadata.Version, chart.Metadata.AppVersion = r.number(), r.version
	return chartutil.Save(chart, r.dir)
}

// writeChecksums uses the format of sha256sum.
func writeChecksums(path string, files []string) error {
	var lines []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		lines = fmt.Appendf(lines, "%x  %s\n", sha256.Sum256(content), filepath.Base(file))
	}
	log.Printf("%s:\n%s", path, lines)
	return os.WriteFile(path, lines, 0o644)
}
