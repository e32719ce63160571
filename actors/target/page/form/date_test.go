package form

import (
	"strings"
	"testing"
)

func TestAValueIsDealtToSegments(t *testing.T) {
	american := []float64{12, 31, 9999}
	clock := []float64{12, 59, 1}
	for _, test := range []struct {
		maxima      []float64
		value, want string
	}{
		{american, "2030-02-28", "02 28 2030"},
		{american, "2/28/2030", "2 28 2030"},
		{[]float64{30, 12, 9999, 23, 59}, "2030-02-28T07:05", "28 02 2030 07 05"},
		{[]float64{12, 9999}, "2030-02", "02 2030"},
		{clock, "00:15", "12 15 AM"},
		{clock, "12:15", "12 15 PM"},
		{clock, "2:15 pm", "2 15 pm"},
		{[]float64{23, 59, 59}, "23:59", "23 59 00"},
		{american, "2030-02-28 10:00", ""},
		{american, "2030-02", ""},
		{american, "tomorrow", ""},
		{clock, "24:00", ""},
	} {
		var segments []segment
		for _, most := range test.maxima {
			segments = append(segments, segment{Max: most})
		}
		if got := strings.Join(segmentTexts(test.value, unitsOf(segments)), " "); got != test.want {
			t.Errorf("%q in %v: got %q, want %q", test.value, test.maxima, got, test.want)
		}
	}
}
