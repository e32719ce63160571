// Package soak is the fault run: lanes do real work while the node, Chrome, the
// link between them, Python and the disk fail. It has only tests.
package soak
