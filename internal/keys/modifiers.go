package keys

import (
	"slices"
	"strings"

	"github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Modifiers reads names such as Shift and Control, in any case, into their bits.
func Modifiers(names []string) (bits int, err error) {
	for _, name := range names {
		bit := modifierBit(name)
		if bit == 0 {
			return 0, fault.New(fault.InvalidArgument, "%.40q is not a modifier", name).Next("give any of Shift, Control, Alt and Meta")
		}
		bits |= bit
	}
	return bits, nil
}

// Hold gives the events that press some modifiers, and those that let go of them again.
func Hold(modifiers int) (down, up []*input.DispatchKeyEventArgs) {
	held := 0
	for _, modifier := range modifierKeys {
		if modifiers&modifier.bit == 0 {
			continue
		}
		key := byName[strings.ToLower(modifier.name)]
		up = append(up, key.event("keyUp").SetModifiers(held))
		held |= modifier.bit
		down = append(down, key.event("rawKeyDown").SetModifiers(held))
	}
	slices.Reverse(up)
	return down, up
}
