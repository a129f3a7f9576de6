//go:build !windows

package store

import "os"

func replace(from, to string) error { return os.Rename(from, to) }

func (s *Store) syncDirectory(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.sync(file)
}
