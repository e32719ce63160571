package cdpconn

import (
	"strconv"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// maxDepth is a little under the nesting at which Chrome's parser gives up.
const maxDepth = 290

// checkParams refuses a caller's JSON that Chrome cannot parse, since such a command is never answered.
func checkParams(params jsonx.Raw) error {
	refuse := func(format string, args ...any) error {
		return fault.New(fault.InvalidArgument, "the command's parameters "+format, args...).Next("Chrome cannot read that; correct them")
	}
	if !utf8.Valid(params) {
		return refuse("are not UTF-8")
	}
	for tokens := json.NewTokenizer(params); tokens.Next(); {
		if tokens.Depth > maxDepth {
			return refuse("are nested more than %d deep", maxDepth)
		}
		if tokens.Value.Number() {
			if _, err := strconv.ParseFloat(string(tokens.Value), 64); err != nil {
				return refuse("hold the number %.30s, which is too large", []byte(tokens.Value))
			}
		}
	}
	return nil
}
