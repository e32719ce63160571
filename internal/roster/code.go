// Package roster is who belongs to a farm: join codes, the hub's list of
// members, and the NATS leaf links and permissions that follow from them.
package roster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// The roles of a member.
const (
	Worker   = "worker"   // Runs lanes.
	Client   = "client"   // Calls tools, and reads events.
	Observer = "observer" // Only reads events.
)

func isRole(name string) bool { return name == Worker || name == Client || name == Observer }

const codePrefix = "cdp1."

// Code is all that a member needs to join. Its text is a secret.
type Code struct {
	Name string `json:"n"`
	Role string `json:"r"`
	// Address is the hub's host:port, or the leaf URLs of a NATS cluster with commas between.
	Address string `json:"a"`
	Secret  string `json:"s,omitempty"`
	Pin     []byte `json:"p,omitempty"` // The SHA-256 of the hub's certificate.
}

// IsCluster reports whether a hub's address names a NATS cluster for all to link to, and not a place to listen.
func IsCluster(address string) bool { return strings.Contains(address, "://") }

// String ends in a checksum, which tells a code that was cut off from one that is wrong.
func (c Code) String() string {
	body, _ := json.Marshal(c)
	return fmt.Sprintf("%s%s.%08x", codePrefix, base64.RawURLEncoding.EncodeToString(body), crc32.ChecksumIEEE(body))
}

// ParseCode reads a code, also one that a mail program has wrapped.
func ParseCode(text string) (code Code, err error) {
	rest, isCode := strings.CutPrefix(strings.Join(strings.Fields(text), ""), codePrefix)
	if !isCode {
		return code, fault.New(fault.InvalidArgument, "join is not a join code: those start with %s", codePrefix).
			Next("get one with cdp-node invite NAME on the hub")
	}
	encoded, sum, _ := strings.Cut(rest, ".")
	body, _ := base64.RawURLEncoding.DecodeString(encoded)
	if sum != fmt.Sprintf("%08x", crc32.ChecksumIEEE(body)) || json.Unmarshal(body, &code) != nil ||
		!events.IsToken(code.Name) || !isRole(code.Role) {
		return Code{}, fault.New(fault.InvalidArgument, "the join code is cut off or mistyped").
			Next("copy the whole line that cdp-node invite printed")
	}
	return code, nil
}
