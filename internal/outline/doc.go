// Package outline turns DOMSnapshot.captureSnapshot replies into a compact
// outline of a page: one node a line, with role, name, ref, value and states.
//
//	heading "Sign up" level=1
//	"Plain text is a quoted line: ~~struck~~, ^{raised} and _{lowered}."
//	form [e1]
//	  textbox "Email" [e2] value="ada@example.com" required focused
//	  combobox "Plan" [e3] value="Free" options="Free" | "Team"
//	  clickable "Has only a listener" [e4]
//	table [e5]
//	  row "Name" | "Age" descending
//
// It also decides what is there (presence.go, modal.go), for the outline,
// lookups by name and waits alike.
//
// Guarantees:
//   - It does no I/O. A Page is never changed after Build, so it can be shared.
//   - Whatever the page wrote is inside quotes and escaped: it cannot start a
//     line, spell a ref or carry a control character.
//   - The value of a password or card field is in no Node, Field or line.
//   - Time and memory are linear in the size of the replies.
//
// A snapshot does not tell everything. Package live adds what scripts have
// set, except inside closed shadow roots. Off-screen content that
// content-visibility:auto has not laid out is listed from its markup alone,
// without boxes, so a style sheet cannot hide it. The styles clip and
// clip-path are not read.
package outline
