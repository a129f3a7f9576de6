package algorithm

import (
	"embed"
	"io/fs"
)

//go:embed */*.go internal/*/*.go
var source embed.FS

// Source returns the Go files of the packages below this one, as they were
// compiled, under paths such as "ring/lcr.go". A program that never calls it does
// not carry them.
func Source() fs.FS { return source }
