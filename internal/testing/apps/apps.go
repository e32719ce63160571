// Package apps and the packages under it hold the slow suites that try the product on outside programs:
// npm libraries and real apps. make test-apps runs them, and make test does not.
package apps

import (
	"path/filepath"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// NPM is the path of a file in the folder that holds these suites' npm packages.
func NPM(name ...string) string {
	return filepath.Join(testrig.Path("internal", "testing", "apps", "npm"), filepath.Join(name...))
}
