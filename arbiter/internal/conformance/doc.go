// Package conformance holds tests only: one suite that every arbiter must pass,
// what is particular to etcd and to Kubernetes, and benchmarks beside their stock
// clients. The embedded quorum needs nothing. The rest needs Linux, the build tag
// "servers", and etcd and kube-apiserver on the PATH.
package conformance
