package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"

	"mizzen.dev/mizzen/hack/dist/licenses"
)

// companions go into each archive beside the programs.
var companions = []string{"CHANGELOG.md", "LICENSE", "README.md", "SECURITY.md", "contrib", "docs", "examples"}

// entry is one file of an archive.
type entry struct {
	name, source string
	mode         int64
}

// writeArchive takes the folder of a platform's programs.
func (r release) writeArchive(p platform, programs string) (string, error) {
	built, builtErr := os.ReadDir(programs)
	notices, noticesErr := licenses.Of(allPrograms, p.os, p.arch)
	entries, err := companionEntries()
	if err := errors.Join(builtErr, noticesErr, err); err != nil {
		return "", err
	}
	for _, program := range built {
		entries = append(entries, entry{name: program.Name(), source: filepath.Join(programs, program.Name()), mode: 0o755})
	}
	for _, file := range notices {
		entries = append(entries, entry{name: file.Name, source: file.Source, mode: 0o644})
	}
	top := fmt.Sprintf("mizzen-%s-%s-%s", r.number(), p.os, p.arch)
	archive := filepath.Join(r.dir, top+".tar.gz")
	return archive, writeTar(archive, top, entries)
}

func companionEntries() (entries []entry, err error) {
	for _, companion := range companions {
		err = errors.Join(err, filepath.WalkDir(companion, func(file string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				entries = append(entries, entry{name: filepath.ToSlash(file), source: file, mode: 0o644})
			}
			return err
		}))
	}
	return entries, err
}

// writeTar puts the entries under the folder top. Unlike tar(1), it records no owner and no attributes of this machine.
func writeTar(archive, top string, entries []entry) (err error) {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	compressed := gzip.NewWriter(file)
	w := tar.NewWriter(compressed)
	defer func() { err = errors.Join(err, w.Close(), compressed.Close(), file.Close()) }()
	now := time.Now().Truncate(time.Second)
	for _, e := range entries {
		content, err := os.ReadFile(e.source)
		if err != nil {
			return err
		}
		if err := w.WriteHeader(&tar.Header{Name: path.Join(top, e.name), Mode: e.mode, Size: int64(len(content)), ModTime: now}); err != nil {
			return err
		}
		if _, err := w.Write(content); err != nil {
			return err
		}
	}
	return nil
}
