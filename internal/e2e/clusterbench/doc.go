// Package clusterbench measures clusters of real "hustings node" processes. It
// has only benchmarks, in which an iteration is one trial:
//
//	go test ./internal/e2e/clusterbench -bench . -benchtime 20x
package clusterbench
