package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"
)

const (
	// wholeIndexBytes is the largest YAML that is parsed at once. Parsing takes some forty times the size of the text.
	wholeIndexBytes = 4 << 20
	indexCacheBytes = 32 << 20
	// versionOverhead is the size of an indexEntry without its texts, with some room for the growth of its list.
	versionOverhead = 64
)

var errIndexTooLong = fmt.Errorf("its names, versions and URLs take more than %d bytes", indexCacheBytes)

// index is what a download needs of a repository's index. Once it is read, only served changes.
type index struct {
	charts map[string][]indexEntry
	// unreadable says, by chart, why its entries could not be read.
	unreadable map[string]error
	bytes      int
	// asOf is when it was asked for.
	asOf time.Time
	// served has the names of the charts that have been found in it.
	served *sync.Map
}

// indexEntry is one version of a chart.
type indexEntry struct{ version, url, digest string }

// writtenEntry is an indexEntry as the file has it.
type writtenEntry struct {
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
	Digest  string   `json:"digest"`
}

func newIndex() index {
	return index{charts: map[string][]indexEntry{}, unreadable: map[string]error{}, served: &sync.Map{}}
}

func (x index) size() int { return x.bytes }

func (x index) find(name, version string) (indexEntry, error) {
	if err := x.unreadable[name]; err != nil {
		return indexEntry{}, fmt.Errorf("the index cannot be read: %w", err)
	}
	entries := x.charts[name]
	if len(entries) == 0 {
		return indexEntry{}, errors.New("the repository has no such chart")
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.version
	}
	i, err := choose(versions, version)
	if err != nil {
		return indexEntry{}, err
	}
	return entries[i], nil
}

// readIndex reads an index as it arrives, so that neither its text nor its syntax tree is ever in memory as a whole.
// That works for JSON, and for YAML in block style, as Helm and chart servers write it. Other YAML is parsed at once if it is small.
func readIndex(body io.Reader, limit sizeLimit) (index, error) {
	rest := &io.LimitedReader{R: body, N: limit.bytes + 1}
	head, err := io.ReadAll(io.LimitReader(rest, wholeIndexBytes+1))
	if err != nil {
		return index{}, err
	}
	x, text := newIndex(), io.MultiReader(bytes.NewReader(head), rest)
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		err = x.addJSON(json.NewDecoder(text))
	} else {
		err = x.addBlocks(text)
	}
	if rest.N == 0 {
		return index{}, limit.exceeded()
	}
	isComplete := err == nil && len(x.charts) > 0 && len(x.unreadable) == 0
	if !isComplete && len(head) <= wholeIndexBytes {
		whole := newIndex()
		if wholeErr := whole.addYAML(head); wholeErr == nil || len(x.charts) == 0 {
			x, err = whole, wholeErr
		}
	}
	if err != nil {
		return index{}, fmt.Errorf("the index cannot be read: %w", err)
	}
	return x, nil
}

func (x *index) add(name string, entry writtenEntry) error {
	if len(entry.URLs) == 0 {
		return nil
	}
	x.charts[name] = append(x.charts[name], indexEntry{version: entry.Version, url: entry.URLs[0], digest: entry.Digest})
	return x.charge(len(name) + len(entry.Version) + len(entry.URLs[0]) + len(entry.Digest))
}

func (x *index) charge(bytes int) error {
	x.bytes += bytes + versionOverhead
	if x.bytes > indexCacheBytes {
		return errIndexTooLong
	}
	return nil
}

// parsingYAML lets one text be parsed at a time, so that the process needs the memory for that only once.
var parsingYAML sync.Mutex

func (x *index) addYAML(text []byte) error {
	parsingYAML.Lock()
	defer parsingYAML.Unlock()
	var written struct {
		Entries map[string][]writtenEntry `json:"entries"`
	}
	if err := yaml.Unmarshal(text, &written); err != nil {
		return err
	}
	for name, entries := range written.Entries {
		for _, entry := range entries {
			if err := x.add(name, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *index) addJSON(decoder *json.Decoder) error {
	return eachMember(decoder, '{', func(field string) error {
		if field != "entries" {
			return decoder.Decode(new(json.RawMessage))
		}
		return eachMember(decoder, '{', func(name string) error {
			return eachMember(decoder, '[', func(string) error {
				var entry writtenEntry
				if err := decoder.Decode(&entry); err != nil {
					return err
				}
				return x.add(name, entry)
			})
		})
	})
}

// eachMember has read take each value of the object or array that comes next, which may also be null. An array's have no name.
func eachMember(decoder *json.Decoder, opening json.Delim, read func(name string) error) error {
	token, err := decoder.Token()
	if token == nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("there is no %v at byte %d", opening, decoder.InputOffset())
	}
	for decoder.More() {
		var name string
		if opening == '{' {
			token, err = decoder.Token()
			if err != nil {
				return err
			}
			name, _ = token.(string)
		}
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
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
