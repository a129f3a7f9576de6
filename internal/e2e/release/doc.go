// Package release tests Hustings as its users get it, from outside the checkout:
// the archives, the Debian package, "go install", the commands and programs in the
// docs, and the record of what may not change. Most of it needs the tag "release".
package release
