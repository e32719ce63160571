package mask

import "testing"

func TestWhichFieldsAreSecret(t *testing.T) {
	named := func(name string) Field { return Field{Type: "text", Names: []string{name}} }
	for want, fields := range map[string][]Field{
		"secret": {
			{Type: "password", Suggests: true}, {Type: "text", Marked: true}, {Type: "text", Concealed: true},
			{Type: "tel", Autocomplete: "billing cc-number"}, {Type: "text", Autocomplete: "one-time-code"},
			named("Password *"), named("user[password_confirmation]"), named("newPassword2"), named("Card number"), named("card_cvc"),
		},
		"hidden in the field alone": {
			{Type: "text", Autocomplete: "new-password"}, {Autocomplete: "cc-exp-year"},
			named("Password hint"), named("Name on credit card"), named("PIN code"),
		},
		"plain": {
			{Type: "search", Autocomplete: "new-password"}, {Type: "text", Autocomplete: "new-password", Suggests: true},
			{Type: "email", Names: []string{"forgot-password"}}, {Type: "checkbox", Names: []string{"Show password"}},
			named("shipping"), named("Spin"), named("User name"),
		},
	} {
		for _, field := range fields {
			got := "plain"
			if field.IsSecret() {
				got = "secret"
			} else if field.MayBeSecret() {
				got = "hidden in the field alone"
			}
			if got != want {
				t.Errorf("%+v is %s, want %s", field, got, want)
			}
		}
	}
}
