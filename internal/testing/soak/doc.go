// Package soak is the fault run: lanes do real work while the node, Chrome, the link between
// them, Python, the disk and the power fail, and pages misbehave. It has only tests.
package soak
