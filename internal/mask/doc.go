// Package mask keeps credentials out of what the node shows and stores. It knows a credential in two ways.
//
// By where it came from. [Secrets] holds the values that the settings name, and those that went into a secret [Field].
// One of six characters or more is hidden wherever it turns up, in any spelling. A shorter one would blank ordinary
// text, so it is hidden only where it is a whole value in a request; the tab hides it in its own field.
//
// By its name or form. [URL], [Headers] and [Text] hide what a site issued, and the node therefore never learned:
// cookies, bearer tokens, and values under a credential's name.
//
// The work grows in step with the text. While no secret is known, the methods of Secrets cost one atomic load.
package mask

// Masked stands in for a secret.
const Masked = "***"
