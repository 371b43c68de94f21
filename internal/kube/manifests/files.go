package manifests

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// Stdin is the path that stands for standard input.
	Stdin     = "-"
	stdinName = "<stdin>"

	maxFileMiB = 64
)

// File is a file as it was saved.
type File struct {
	Name string
	Data []byte
}

// Finder reads the files that a path on a command line stands for.
type Finder struct {
	Stdin io.Reader
	// Extensions picks the files of a folder. A file that is named is read whatever its extension.
	Extensions []string
	Recursive  bool
}

// Read returns a file, standard input, or the files of a folder in the order of their names.
// Hidden files and folders are left out. It returns what it could read along with the errors.
func (f Finder) Read(path string) ([]File, []*Error) {
	if path == Stdin {
		return readAll(stdinName, f.Stdin)
	}
	if strings.Contains(path, "://") {
		return nil, []*Error{Position{File: path}.errorf("addresses are not fetched; download the file, or pipe it in with -")}
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return readFile(path)
	}
	files, errs := f.readFolder(path)
	if len(files)+len(errs) == 0 {
		hint := ""
		if deeper, _ := (Finder{Extensions: f.Extensions, Recursive: true}).readFolder(path); len(deeper) > 0 {
			hint = "; add -R for the folders inside it"
		}
		errs = append(errs, Position{File: path}.errorf("the folder has no file that ends in %s%s", strings.Join(f.Extensions, ", "), hint))
	}
	return files, errs
}

func (f Finder) readFolder(folder string) (files []File, errs []*Error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, unreadable(folder, err)
	}
	for _, entry := range entries {
		var found []File
		var failed []*Error
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && f.Recursive:
			found, failed = f.readFolder(path)
		case !entry.IsDir() && slices.Contains(f.Extensions, strings.ToLower(filepath.Ext(path))):
			found, failed = readFile(path)
		}
		files, errs = append(files, found...), append(errs, failed...)
	}
	return files, errs
}

func readFile(path string) ([]File, []*Error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	return readAll(path, file)
}

func readAll(name string, r io.Reader) ([]File, []*Error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileMiB<<20+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(data) > maxFileMiB<<20 {
		return nil, []*Error{Position{File: name}.errorf("the file is larger than %d MiB", maxFileMiB)}
	}
	return []File{{Name: name, Data: data}}, nil
}

func unreadable(path string, err error) []*Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the position names the path
	}
	return []*Error{Position{File: path}.errorf("%v", err)}
}
