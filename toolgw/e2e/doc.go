// Package e2e holds the tests that call the chrome_* tools through NATS, on a
// real Chromium, and assert what the page saw.
package e2e
