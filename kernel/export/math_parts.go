package export

import (
	"strings"
)

// maxTokens is the length of the longest formula that is translated.
const maxTokens = 5000

// construct translates the commands that mark an argument or lay out a table. It reports false for any other token.
func (f *formula) construct(token string) (string, bool) {
	name, _ := strings.CutPrefix(token, `\`)
	if name == token {
		return "", false
	}
	if environment, ok := strings.CutPrefix(name, "begin{"); ok {
		return f.table(strings.TrimSuffix(environment, "}")), true
	}
	if accent, ok := lookUp(texAccents, name); ok {
		return `<mover accent="true">` + f.argument() + `<mo stretchy="false">` + accent + "</mo></mover>", true
	}
	switch name {
	case "overline", "underline", "mathbf", "boldsymbol":
		return `<mrow class="` + name + `">` + f.argument() + "</mrow>", true
	case "mathbb":
		return restyle(f.argument(), '𝔸', "C=ℂ H=ℍ N=ℕ P=ℙ Q=ℚ R=ℝ Z=ℤ "), true
	case "mathcal":
		return restyle(f.argument(), '𝒜', "B=ℬ E=ℰ F=ℱ H=ℋ I=ℐ L=ℒ M=ℳ R=ℛ "), true
	case "pmod":
		const left, right = `<mo stretchy="false">(</mo>`, `<mo stretchy="false">)</mo>`
		return `<mspace width="0.5em"></mspace>` + left + "<mi>mod</mi>" + thinSpace + f.argument() + right, true
	case "displaystyle", "textstyle", "nonumber", "!", "big", "bigl", "bigr", "Big", "Bigl", "Bigr":
		return "<mrow></mrow>", true
	}
	return "", false
}

// lookUp finds a name in a table of the form " name=value name=value ".
func lookUp(table, name string) (value string, ok bool) {
	_, rest, ok := strings.Cut(table, " "+name+"=")
	value, _, _ = strings.Cut(rest, " ")
	return value, ok
}

// restyle moves the capitals of markup to the alphabet of Unicode that starts at first.
// Unicode keeps a few letters of such an alphabet in another block, and elsewhere lists those.
func restyle(markup string, first rune, elsewhere string) string {
	return strings.Map(func(r rune) rune {
		if letter, ok := lookUp(" "+elsewhere, string(r)); ok {
			return []rune(letter)[0]
		} else if 'A' <= r && r <= 'Z' {
			return first + r - 'A'
		}
		return r
	}, markup)
}

// table translates an environment, after its \begin.
func (f *formula) table(environment string) string {
	layout, known := lookUp(texEnvironments, strings.TrimSuffix(environment, "*"))
	if !known {
		f.failed = true
		return ""
	}
	if environment == "array" {
		f.atom() // The alignment of the columns.
	}
	var rows, cells, cell strings.Builder
	for end := false; !end && !f.failed; {
		endsRow := f.take(`\\`)
		end = f.take(`\end{` + environment + "}")
		if !end && !endsRow && !f.take("&") {
			cell.WriteString(f.term())
			continue
		}
		cells.WriteString(element("mtd", element("mrow", cell.String())))
		cell.Reset()
		if end || endsRow {
			rows.WriteString(element("mtr", cells.String()))
			cells.Reset()
		}
	}
	parts := strings.Split(layout, ",")
	fence := func(bracket string) string {
		if bracket == "" {
			return ""
		}
		return element("mo", bracket)
	}
	return element("mrow", fence(parts[0])+`<mtable class="`+parts[1]+`">`+rows.String()+"</mtable>"+fence(parts[2]))
}

const (
	texAccents = " bar=¯ hat=^ widehat=^ tilde=~ widetilde=~ dot=˙ ddot=¨ vec=→ "
	// Each environment has its left bracket, its class in page.css, and its right bracket.
	texEnvironments = " matrix=,matrix, array=,matrix, pmatrix=(,matrix,) bmatrix=[,matrix,]" +
		" vmatrix=|,matrix,| cases={,cases, aligned=,aligned, align=,aligned, split=,aligned, equation=,lines," +
		" gather=,lines, "
)
