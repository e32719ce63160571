package events

import "github.com/cdp-node/cdp-node/internal/mask"

// Masked stands in for a secret.
const Masked = mask.Masked

// These are the functions of the package mask.
var (
	IsSecretName = mask.IsSecretName
	MaskURL      = mask.URL
	MaskHeaders  = mask.Headers
	MaskText     = mask.Text
	MaskAndCut   = mask.TextUpTo
)
