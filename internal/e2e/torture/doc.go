// Package torture runs five hustings processes under a seeded schedule of
// overlapping faults, and has package judge read what their commands wrote.
//
// It is all tests, which need Linux, root, iproute2, procps and /dev/net/tun:
//
//	go test -tags netns ./internal/e2e/torture -v
//	go test -tags netns ./internal/e2e/torture -v -run Torture -faults 1000 -timeout 0
//
// They run in network, mount and process namespaces of their own. They cannot
// reach the machine's interfaces or signal its processes, and the kernel removes
// all that they made when they end, however that happens.
package torture
