// Package conformance holds tests only. It runs package drivertest on etcd and on
// Kubernetes, with what is particular to each, and benchmarks beside their stock
// clients. It needs Linux, the build tag "servers", and etcd and kube-apiserver
// on the PATH.
package conformance
