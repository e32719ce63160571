// Package outline turns DOMSnapshot.captureSnapshot replies into a compact
// outline of a page: one node a line, with role, name, ref, value and states.
//
//	heading "Sign up" level=1
//	"Plain text is a quoted line."
//	form [e1]
//	  textbox "Email" [e2] value="ada@example.com" required
//	  combobox "Plan" [e3] value="Free" options="Free" | "Team"
//	  clickable "Has only a listener" [e4]
//	table [e5]
//	  row "Name" | "Age"
//
// Guarantees:
//   - It does no I/O. A Page is never changed after Build, so it can be shared.
//   - Whatever the page wrote is inside quotes and escaped: it cannot start a
//     line, spell a ref or carry a control character.
//   - The value of a password or card field is in no Node, Field or line.
//   - Time and memory are linear in the size of the replies.
//
// A snapshot does not tell everything. ARIA set through ElementInternals or
// element references and a checkbox's indeterminate property are not seen.
// Off-screen content that content-visibility:auto has not laid out is listed
// from its markup alone, without boxes, so a style sheet cannot hide it.
package outline
