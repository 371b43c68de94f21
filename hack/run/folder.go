package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// lockName also marks a folder as ours, and so as safe to clear.
const lockName = "mizzen-run.lock"

// folder is where one run keeps its files.
type folder struct {
	logs, clusters, bin string
	lock                *os.File
}

// claimFolder locks root against a second run and clears what the last one left.
func claimFolder(root string) (*folder, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	lock, err := lockFolder(root)
	if err != nil {
		return nil, err
	}
	f := &folder{
		logs: filepath.Join(root, "logs"), clusters: filepath.Join(root, "clusters"), bin: filepath.Join(root, "bin"),
		lock: lock,
	}
	for _, dir := range []string{f.logs, f.clusters, f.bin} {
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
	return f, nil
}

func lockFolder(root string) (*os.File, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(root, lockName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && len(entries) > 0 {
		return nil, fmt.Errorf("%s holds other files; set RUN_DIR to a new or empty folder", root)
	}
	lock, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return lock, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another run is using %s; stop it, or set RUN_DIR to another folder", root)
	}
	return nil, errors.Join(err, lock.Close())
}

// link gives programs a folder of their own, so that PATH gains nothing else.
func (f *folder) link(programs ...string) error {
	for _, program := range programs {
		path, err := filepath.Abs(program)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, filepath.Join(f.bin, filepath.Base(path))); err != nil {
			return err
		}
	}
	return nil
}

// cleanUp discards the clusters' data and keys, and keeps the logs.
func (f *folder) cleanUp() {
	if err := errors.Join(os.RemoveAll(f.clusters), f.lock.Close()); err != nil {
		fmt.Fprintln(os.Stderr, "Warning:", err)
	}
}
