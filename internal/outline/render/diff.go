package render

import "sort"

// maxDiffDepth bounds how often a stretch is searched again for anchors, and
// so keeps the time near linear.
const maxDiffDepth = 8

// Diff returns the lines that only before has, as "- line", and those that only
// after has, as "+ line", in page order. A changed line is one of each.
func Diff(before, after []string) []string { return appendDiff(nil, before, after, maxDiffDepth) }

// appendDiff is a patience diff: it splits at lines that each side has once.
func appendDiff(out, a, b []string, depth int) []string {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	var anchors []anchor
	if len(a) > 0 && len(b) > 0 && depth > 0 {
		anchors = ascending(pairs(a, b, true))
		if anchors == nil {
			anchors = ascending(pairs(a, b, false))
		}
	}
	if anchors == nil {
		for _, line := range a {
			out = append(out, "- "+line)
		}
		for _, line := range b {
			out = append(out, "+ "+line)
		}
		return out
	}
	i, j := 0, 0
	for _, at := range anchors {
		out = appendDiff(out, a[i:at.a], b[j:at.b], depth-1)
		i, j = at.a+1, at.b+1
	}
	return appendDiff(out, a[i:], b[j:], depth-1)
}

// anchor is the place of one line on both sides.
type anchor struct{ a, b int }

// pairs matches the nth occurrence of a line in a with its nth in b.
func pairs(a, b []string, uniqueOnly bool) []anchor {
	inA := make(map[string]int, len(a))
	inB := make(map[string][]int, len(b))
	for _, line := range a {
		inA[line]++
	}
	for j, line := range b {
		inB[line] = append(inB[line], j)
	}
	var found []anchor
	for i, line := range a {
		if places := inB[line]; len(places) > 0 && (!uniqueOnly || len(places) == 1 && inA[line] == 1) {
			found = append(found, anchor{i, places[0]})
			inB[line] = places[1:]
		}
	}
	return found
}

// ascending returns the longest subsequence that is in order on both sides.
func ascending(all []anchor) []anchor {
	if len(all) == 0 {
		return nil
	}
	var tails []int // For each length, the run of that length that ends lowest.
	previous := make([]int, len(all))
	for i, at := range all {
		length := sort.Search(len(tails), func(k int) bool { return all[tails[k]].b > at.b })
		if length > 0 {
			previous[i] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, i)
		}
		tails[length] = i
	}
	run := make([]anchor, len(tails))
	for k, i := len(run)-1, tails[len(tails)-1]; k >= 0; k, i = k-1, previous[i] {
		run[k] = all[i]
	}
	return run
}
