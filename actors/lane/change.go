package lane

import (
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/route"
)

// maxPrivateBytes bounds what an event carries sealed, since every subscriber gets it. A rule's body may have megabytes.
const maxPrivateBytes = 32 << 10

// change is a lane event with its sealed part open.
type change struct {
	Type     string
	LaneName string
	TargetID string
	Time     time.Time
	events.Lane
	Private private
}

// private is the part of a change that may hold a secret. It is a stored format.
type private struct {
	URL         string              `json:"url,omitempty"`
	Sites       []string            `json:"sites,omitempty"`
	FileRoots   []string            `json:"fileRoots,omitempty"`
	Breakpoints []target.Breakpoint `json:"breakpoints,omitempty"`
	Emulation   emulation.Options   `json:"emulation,omitzero"`
	Rule        *route.Rule         `json:"rule,omitempty"`
}

// event seals a change. With no key, or past maxPrivateBytes, the private part is omitted.
func (c change) event(key cipher.AEAD) events.Event {
	payload := c.Lane
	plain, _ := jsonx.Marshal(c.Private) // None of its types can fail.
	switch {
	case string(plain) == "{}":
	case key == nil || len(plain) > maxPrivateBytes:
		payload.Omitted = true
	default:
		payload.Sealed = base64.StdEncoding.EncodeToString(key.Seal(nil, nil, plain, []byte(c.LaneName)))
	}
	return events.Event{Kind: events.KindLane, Type: c.Type, Lane: c.LaneName, TargetID: c.TargetID, Time: c.Time, Data: &payload}
}

// openChange is the inverse of change.event. After an error, the change has only its public part.
func openChange(event *events.Event, key cipher.AEAD) (change, error) {
	c := change{Type: event.Type, LaneName: event.Lane, TargetID: event.TargetID, Time: event.Time, Lane: *event.Data.(*events.Lane)}
	switch {
	case c.Omitted:
		return c, errors.New("it did not fit in an event")
	case c.Sealed == "":
		return c, nil
	case key == nil:
		return c, errors.New("there is no key")
	}
	sealed, err := base64.StdEncoding.DecodeString(c.Sealed)
	if err != nil {
		return c, err
	}
	if err := unseal(key, sealed, c.LaneName, &c.Private); err != nil {
		return c, err
	}
	if c.Private.Rule != nil {
		return c, c.Private.Rule.Prepare()
	}
	return c, nil
}

func unseal(key cipher.AEAD, sealed []byte, laneName string, into any) error {
	plain, err := key.Open(nil, nil, sealed, []byte(laneName))
	if err != nil {
		return err
	}
	return jsonx.Unmarshal(plain, into)
}
