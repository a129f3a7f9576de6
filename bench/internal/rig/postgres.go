//go:build linux

package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// nobody is the user and the group that root gives to PostgreSQL, which must not run as root.
const nobody = 65534

// PostgresProgram returns the path of one of the server's programs, which Debian keeps off the PATH.
func PostgresProgram(name string) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
		return found[len(found)-1]
	}
	return name
}

func (s *Servers) launchPostgres(ctx context.Context) error {
	dir, user := filepath.Join(s.dir, name(0)), &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		user.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return err
		}
	}
	create := exec.CommandContext(ctx, PostgresProgram("initdb"), "--username=bench", "--auth=trust", "--no-sync", "--no-locale", dir)
	create.Dir, create.SysProcAttr = dir, user
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	if err := os.WriteFile(filepath.Join(dir, "pg_hba.conf"), []byte("host all all samenet trust\n"), 0o600); err != nil {
		return err
	}
	s.endpoints = []string{s.address(0)}
	serve := exec.Command(PostgresProgram("postgres"), "-D", dir, "-h", s.hosts[0].address.String(), "-p", fmt.Sprint(s.port), "-k", "",
		"--max_connections=500", "--dynamic_shared_memory_type=mmap") // nothing is left in /dev/shm
	serve.Dir, serve.SysProcAttr = dir, user
	return s.launch(serve)
}
