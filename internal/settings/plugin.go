package settings

import (
	"encoding/json"
	"errors"
	"io"
	"maps"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// FromPlugin reads the DSH plugin's config, as JSON. As in the original plugins, an empty string sets nothing.
func FromPlugin(config io.Reader) (Given, error) {
	const where = "correct the config of the row cdp-node in DSH's cordis.patch.yml; cdp-node serve --help lists the settings"
	var given Given
	if json.NewDecoder(config).Decode(&given) != nil {
		return nil, fault.New(fault.InvalidArgument, "the plugin's config is not a map of keys and values").Next(where)
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == `""` })
	given, err := given.normalize(workingFolder())
	if err == nil {
		_, err = given.resolve()
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		err = failure.Next(where)
	}
	return given, err
}
