package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"
)

// wholeIndexBytes is the largest YAML that is parsed at once. Parsing takes some forty times the size of the text.
const wholeIndexBytes = 4 << 20

// indexEntry is one version of a chart in a repository's index.
type indexEntry struct {
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
	Digest  string   `json:"digest"`
}

func findEntry(index []byte, name, version string) (indexEntry, error) {
	entries, err := entriesOf(index, name)
	if err != nil {
		return indexEntry{}, fmt.Errorf("the index cannot be read: %w", err)
	}
	entries = slices.DeleteFunc(entries, func(entry indexEntry) bool { return len(entry.URLs) == 0 })
	if len(entries) == 0 {
		return indexEntry{}, errors.New("the repository has no such chart")
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	i, err := choose(versions, version)
	if err != nil {
		return indexEntry{}, err
	}
	return entries[i], nil
}

func entriesOf(index []byte, name string) ([]indexEntry, error) {
	var whole struct {
		Entries map[string][]indexEntry `json:"entries"`
	}
	if json.Unmarshal(index, &whole) == nil {
		return whole.Entries[name], nil
	}
	if len(index) > wholeIndexBytes {
		index = cutTo(index, name)
		if len(index) > 2*wholeIndexBytes {
			return nil, fmt.Errorf("it has more than %d bytes on this chart", 2*wholeIndexBytes)
		}
	}
	err := yaml.Unmarshal(index, &whole)
	return whole.Entries[name], err
}

// cutTo leaves one chart in an index that is written in block style, as Helm and chart servers write it.
func cutTo(index []byte, name string) []byte {
	kept := []byte("entries:\n")
	var inEntries, inChart bool
	var chartIndent int
	for line := range bytes.Lines(index) {
		text := bytes.TrimSpace(line)
		switch indent := len(line) - len(bytes.TrimLeft(line, " ")); {
		case len(text) == 0 || text[0] == '#':
		case indent == 0:
			inEntries, inChart = string(text) == "entries:", false
		case inEntries && (chartIndent == 0 || indent == chartIndent && text[0] != '-'):
			chartIndent, inChart = indent, string(bytes.Trim(text, `"':`)) == name
		}
		if inChart {
			kept = append(kept, line...)
		}
	}
	return kept
}

// choose returns the position of a version, or of the newest in a range. With neither it is the newest that is no pre-release.
func choose(versions []string, wanted string) (int, error) {
	if i := slices.Index(versions, wanted); i >= 0 && wanted != "" {
		return i, nil
	}
	if wanted == "" {
		wanted = "*"
	}
	best, newest := -1, (*semver.Version)(nil)
	if constraint, err := semver.NewConstraint(wanted); err == nil {
		for i, text := range versions {
			if version, err := semver.NewVersion(text); err == nil && constraint.Check(version) && (best < 0 || version.GreaterThan(newest)) {
				best, newest = i, version
			}
		}
	}
	if best < 0 {
		return 0, fmt.Errorf("none of its %d versions matches %q", len(versions), wanted)
	}
	return best, nil
}
