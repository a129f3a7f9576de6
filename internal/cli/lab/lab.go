// Package lab holds the commands that run, compare and check the election
// algorithms.
package lab
