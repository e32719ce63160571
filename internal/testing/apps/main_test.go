package apps

import (
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { rig.Main(m) }
