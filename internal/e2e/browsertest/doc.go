// Package browsertest holds the tests and benchmarks that drive the pages in
// Chromium, against the real commands. They need the build tag "browser", Unix,
// and chromium on the PATH.
package browsertest
