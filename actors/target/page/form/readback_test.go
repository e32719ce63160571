package form

import "testing"

func TestSameText(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {{"12.5", "12.50"}, {"1234.5", "$1,234.50"}, {"1234.5", "1.234,50 €"}, {"12,5", "12.5"}, {"-5", "−5"}, {"-5", "-$5.00"},
			{"1.250", "1.250"}, {"007", "007"},
			{"5551234567", "(555) 123-4567"}, {"4242424242424242", "4242 4242 4242 4242"}, {"1230", "12/30"}, {"ab 1", "AB-1"}},
		false: {{"12.50", "1250"}, {"1250", "12.50"}, {"-5", "5"}, {"5", "-5"}, {"1.250", "1250"}, {"007", "7"}, {"abc", "ab"}, {"!", ""}},
	} {
		for _, pair := range pairs {
			if sameText(pair[1], pair[0]) != want {
				t.Errorf("given %q, a field that holds %q: want %v", pair[0], pair[1], want)
			}
		}
	}
}
