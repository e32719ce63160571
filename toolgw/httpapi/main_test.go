package httpapi_test

import (
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }
