package roster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Hub is the hub's name in subjects and its JetStream domain, whatever its node is called.
const Hub = "hub"

// maxLinks bounds the connections of one member that are remembered. The server keeps only its latest.
const maxLinks = 64

// Member is one invitation.
type Member struct {
	Role string `json:"role"`
	Hash []byte `json:"hash"` // The SHA-256 of its secret.
	// Home marks the home that first used the code. No other may.
	Home     string `json:"home,omitempty"`
	Draining bool   `json:"draining,omitempty"`
}

// stored is the content of the roster's file. It is a stored format.
type stored struct {
	Key         ed25519.PrivateKey `json:"key"`
	Certificate []byte             `json:"certificate"`
	Members     map[string]Member  `json:"members"`
}

// Roster is a hub's members and its certificate.
type Roster struct {
	path, hubName, version string

	mu sync.Mutex
	stored
	links map[string][]uint64 // The server's ids of each member's latest connections.
}

// Open reads the roster, or starts one with a new certificate.
func Open(path, hubName, version string) (*Roster, error) {
	r := &Roster{path: path, hubName: hubName, version: version, links: map[string][]uint64{}}
	r.Members = map[string]Member{}
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			err = json.Unmarshal(data, &r.stored)
		}
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, "cannot read %s: %v", path, err).
				Next("restore it, or delete it and invite everyone again")
		}
		return r, nil
	}
	public, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().AddDate(100, 0, 0)}
	if r.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, public, key); err != nil {
		return nil, err
	}
	r.Key = key
	return r, r.save(r.Members)
}

// save changes the members only if the change could be stored.
func (r *Roster) save(members map[string]Member) error {
	data, _ := json.MarshalIndent(stored{Key: r.Key, Certificate: r.Certificate, Members: members}, "", "  ")
	err := atomicfile.Write(r.path, data)
	if err == nil {
		r.Members = members
	}
	return err
}

func (r *Roster) put(name string, member Member) error {
	members := maps.Clone(r.Members)
	members[name] = member
	return r.save(members)
}

var nameForm = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Invite adds a member, and returns its code. The secret is not kept.
func (r *Roster) Invite(name, role, address string) (Code, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !nameForm.MatchString(name) || !isRole(role) {
		return Code{}, fault.New(fault.InvalidArgument,
			"a member needs a name of up to 64 letters, digits, - and _, and the role worker, client or observer").
			Next("correct it, and invite again")
	}
	// A stream is a folder, and some file systems ignore letter case.
	taken := strings.EqualFold(name, Hub) || strings.EqualFold(name, r.hubName)
	for other := range r.Members {
		taken = taken || strings.EqualFold(name, other)
	}
	if taken {
		return Code{}, fault.New(fault.Conflict, "the name %q is taken in this farm", name).
			Next("choose another, or revoke the member that has it")
	}
	code := Code{Name: name, Role: role, Address: address}
	if !IsCluster(address) {
		code.Secret = rand.Text()
		code.Pin = hash(r.Certificate)
	}
	return code, r.put(name, Member{Role: role, Hash: hash([]byte(code.Secret))})
}

func hash(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

func errNoMember(name string) error {
	return fault.New(fault.NotFound, "the farm has no member %.100q", name).Next("cdp-node status lists them")
}

// Revoke removes a member, and returns the connections that the server must now drop.
func (r *Roster) Revoke(name string) ([]uint64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.Members[name]; !known {
		return nil, errNoMember(name)
	}
	members := maps.Clone(r.Members)
	links := r.links[name]
	delete(members, name)
	delete(r.links, name)
	return links, r.save(members)
}

// Drain stops, or resumes, the placing of new lanes on a worker.
func (r *Roster) Drain(name string, draining bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	member := r.Members[name]
	if member.Role != Worker {
		return fault.New(fault.NotFound, "the farm has no worker %.100q", name).
			Next("cdp-node status lists them; to keep lanes off the hub, run it with no-browser")
	}
	member.Draining = draining
	return r.put(name, member)
}

// All returns the members by name. The map never changes.
func (r *Roster) All() map[string]Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Members
}

// login is what a member says of itself. Its user name is NAME/VERSION/HOME. The parts after
// the name may be left off from the end, so that a member can find which is refused.
type login struct {
	name, version, home, secret string
	hasVersion                  bool
}

func parseLogin(user, secret string) login {
	l := login{secret: secret}
	var rest string
	l.name, rest, l.hasVersion = strings.Cut(user, "/")
	l.version, l.home, _ = strings.Cut(rest, "/")
	return l
}

// isProbe reports whether the member only asks whether it would be let in.
func (l login) isProbe() bool { return l.home == "" }

// admit checks a login. The first that names a home binds the member to it.
func (r *Roster) admit(l login, connection uint64) (Member, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	member := r.Members[l.name]
	if subtle.ConstantTimeCompare(member.Hash, hash([]byte(l.secret))) != 1 || l.hasVersion && l.version != r.version {
		return Member{}, false
	}
	if l.isProbe() {
		return member, true
	}
	if member.Home == "" {
		member.Home = l.home
		if r.put(l.name, member) != nil {
			return Member{}, false
		}
	}
	if member.Home != l.home {
		return Member{}, false
	}
	links := r.links[l.name]
	r.links[l.name] = append(links[max(0, len(links)-maxLinks):], connection)
	return member, true
}
