// Package layout has the test that holds the import directions of docs/architecture.md.
package layout
