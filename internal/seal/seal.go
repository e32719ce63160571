// Package seal encrypts the secrets that the node keeps in a stream. Any NATS
// client of the node can read a stream; only its owner can read the key's file.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
)

// Open returns the cipher for the key in a file, which it makes if there is
// none. The cipher picks its own nonces. Two calls for one path must not overlap.
func Open(path string) (cipher.AEAD, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		key = make([]byte, 32)
		_, _ = rand.Read(key) // It never fails.
		err = atomicfile.Write(path, key)
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
