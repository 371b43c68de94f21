// Command dist writes the files of a release: an archive for each platform, the chart, and their checksums.
// Run it at the top of the checkout, as `make dist` does.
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
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

const checksumsName = "checksums.txt"

// release is what is being built, and where to.
type release struct {
	version, commit, dir string
	trimPaths            bool
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "The release, such as v0.1.0.")
	flag.StringVar(&r.commit, "commit", "unknown", "The git revision.")
	flag.StringVar(&r.dir, "dir", "dist", "The folder to write to.")
	flag.BoolVar(&r.trimPaths, "trimpath", true, "Keep this machine's paths out of the programs. Builds with and without share no cache.")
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
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	// The checksums are written last, and so mark a release as complete.
	checksums := filepath.Join(r.dir, checksumsName)
	if err := os.Remove(checksums); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	chart, err := r.writeChart()
	if err != nil {
		return fmt.Errorf("packaging the chart: %w", err)
	}
	files := []string{chart}
	for _, p := range platforms {
		log.Printf("Building for %s (minutes the first time)", p)
		archive, err := r.writeArchive(p)
		if err != nil {
			return fmt.Errorf("building for %s: %w", p, err)
		}
		files = append(files, archive)
	}
	return writeChecksums(checksums, files)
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
