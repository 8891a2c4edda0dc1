package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gophernb/gophernb/internal/phrase"
)

// Assemble reads a program: one instruction on each line, labels that end in a colon, and comments from # or //.
// The directives ".word 1, 2" and ".space 64" add data, from address 0 on. The error is an [*Error].
func Assemble(text string) (p Program, err error) {
	if len(text) > MaxText {
		return Program{}, &Error{1, 1, fmt.Sprintf("the text has %d bytes, and the limit is %d", len(text), MaxText)}
	}
	defer func() {
		switch e := recover().(type) {
		case nil:
		case *Error:
			p, err = Program{}, e
		default:
			panic(e)
		}
	}()
	a := assembler{Program: Program{labels: map[string]label{}}}
	text = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		a.tokens = scan(line, i+1)
		a.statement()
	}
	a.place(false)
	for _, resolve := range a.later {
		resolve()
	}
	if len(a.code) == 0 {
		token{line: 1, column: 1}.fail("the program has no instructions")
	}
	a.registers[ra], a.registers[sp] = a.end(), MemorySize
	return a.Program, nil
}

// A token is a word or a sign. The end of a line has no text.
type token struct {
	text         string
	line, column int
}

func (t token) fail(format string, args ...any) {
	panic(&Error{t.line, t.column, fmt.Sprintf(format, args...)})
}

func (t token) String() string {
	if t.text == "" {
		return "the end of the line"
	}
	return fmt.Sprintf("%.40q", t.text)
}

func (t token) isName() bool {
	return t.text != "" && !strings.ContainsAny(t.text[:1], "0123456789+-,():")
}

func scan(line string, number int) (tokens []token) {
	line, _, _ = strings.Cut(line, "#")
	line, _, _ = strings.Cut(line, "//")
	runes := []rune(strings.TrimRightFunc(line, unicode.IsSpace))
	inWord := func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("_.+-", r)
	}
	for i := 0; i < len(runes); i++ {
		start := i
		switch r := runes[i]; {
		case unicode.IsSpace(r):
			continue
		case inWord(r):
			for i+1 < len(runes) && inWord(runes[i+1]) {
				i++
			}
		case r == '$':
			token{line: number, column: i + 1}.fail("this is RISC-V, whose registers have no $")
		case !strings.ContainsRune(",():", r):
			token{line: number, column: i + 1}.fail("the character %#U has no meaning here", r)
		}
		tokens = append(tokens, token{string(runes[start : i+1]), number, start + 1})
	}
	return append(tokens, token{"", number, len(runes) + 1})
}

type assembler struct {
	Program
	tokens  []token  // the rest of the line
	pending []string // the labels that belong to the next instruction or data
	later   []func() // uses of labels, which are resolved once all labels are known
}

func (a *assembler) next() token {
	t := a.tokens[0]
	if t.text != "" {
		a.tokens = a.tokens[1:]
	}
	return t
}

func (a *assembler) expect(text string) {
	if t := a.next(); t.text != text {
		t.fail("expected %v, but found %v", token{text: text}, t)
	}
}

// place gives the pending labels their address.
func (a *assembler) place(data bool) {
	for _, name := range a.pending {
		if data {
			a.labels[name] = label{address: int32(4 * len(a.data)), data: true}
		} else {
			a.labels[name] = label{address: a.end()}
		}
	}
	a.pending = nil
}

func (a *assembler) statement() {
	for a.tokens[0].isName() && a.tokens[1].text == ":" {
		t := a.next()
		if _, taken := a.labels[t.text]; taken {
			t.fail("the label %v is defined twice", t)
		}
		a.labels[t.text] = label{}
		a.pending = append(a.pending, t.text)
		a.next()
	}
	switch t := a.next(); strings.ToLower(t.text) {
	case "":
	case ".data":
		a.place(false)
	case ".text":
		a.place(true)
	case ".globl", ".global":
		a.next()
	case ".word":
		for {
			a.reserve(t, 1)
			i := len(a.data) - 1
			a.word(func(w int32) { a.data[i] = w })
			if a.tokens[0].text == "" {
				break
			}
			a.expect(",")
		}
	case ".space", ".zero":
		a.reserve(t, int(a.number(0, MemorySize)+3)/4)
	default:
		a.instruction(t)
	}
	a.expect("")
}

func (a *assembler) reserve(t token, words int) {
	a.place(true)
	if len(a.data)+words > MemorySize/4 {
		t.fail("the data do not fit in the memory of %d bytes", MemorySize)
	}
	a.data = append(a.data, make([]int32, words)...)
}

// hints explain instructions that other assemblers accept, for which "did you mean" would mislead.
var hints = map[string]string{
	"ecall": "a program ends after its last instruction, and leaves its results in registers and memory",
	"subi":  "use addi with a negative number",
	"ld":    "words have 32 bits, so use lw",
	"sd":    "words have 32 bits, so use sw",
}

func (a *assembler) instruction(name token) {
	mnemonic := strings.ToLower(name.text)
	if hint := hints[mnemonic]; hint != "" {
		name.fail("there is no instruction %v here: %s", name, hint)
	}
	ways, ok := forms()[mnemonic]
	if !ok {
		name.fail("there is no instruction %v%s", name, phrase.DidYouMean(mnemonic, slices.Collect(maps.Keys(forms()))))
	}
	text, operands := name.text, min(1, len(a.tokens)-1)
	if operands > 0 {
		text += " "
	}
	for _, t := range a.tokens[:min(len(a.tokens), 8)] { // No instruction has more than 8 tokens.
		text += t.text
		if t.text == "," {
			text += " "
			operands++
		}
	}
	// If no form has this many operands, take the first form, and report the mistake while reading its operands.
	f := ways[max(0, slices.IndexFunc(ways, func(f form) bool { return len(f.operands) == operands }))]
	f.text, f.line, f.column = text, name.line, name.column
	a.place(false)
	a.code = append(a.code, f.instruction)
	for i, kind := range f.operands {
		if a.tokens[0].text == "" {
			a.tokens[0].fail("%s needs %d operands, but has %d", name.text, len(f.operands), i)
		}
		if i > 0 {
			a.expect(",")
		}
		a.operand(kind, len(a.code)-1)
	}
}

func (a *assembler) operand(kind rune, i int) {
	switch in := &a.code[i]; kind {
	case 'd':
		in.rd = a.register()
	case 's':
		in.rs1 = a.register()
	case 't':
		if _, err := strconv.ParseInt(a.tokens[0].text, 0, 64); err == nil {
			const hint = "use an instruction for numbers, such as addi, or li it into a register first"
			a.tokens[0].fail("expected a register, but found %v; %s", a.tokens[0], hint)
		}
		in.rs2 = a.register()
	case 'i':
		in.immediate = a.number(-2048, 2047)
	case 'h':
		in.immediate = a.number(0, 31)
	case 'u':
		in.immediate = a.number(0, 1<<20-1) << 12
	case 'm':
		if _, ok := registerNumber(a.tokens[0].text); ok {
			a.tokens[0].fail("expected an address, but found %v; write 0(%s)", a.tokens[0], a.tokens[0].text)
		}
		if a.tokens[0].text != "(" {
			in.immediate = a.number(-2048, 2047)
		}
		a.expect("(")
		in.rs1 = a.register()
		a.expect(")")
	case 'w':
		a.word(func(w int32) { a.code[i].immediate = w })
	case 'l':
		a.label(true, func(address int32) { a.code[i].immediate = address })
	}
}

func (a *assembler) register() uint8 {
	t := a.next()
	r, ok := registerNumber(t.text)
	if !ok {
		t.fail("expected a register, but found %v; %s", t, registerHint)
	}
	return r
}

func (a *assembler) number(least, most int64) int32 {
	t := a.next()
	n, err := strconv.ParseInt(t.text, 0, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		t.fail("expected a number, but found %v", t)
	}
	if err != nil || n < least || n > most {
		t.fail("%v is out of range: it must be from %d to %d", t, least, most)
	}
	return int32(n)
}

// word reads a number or a label.
func (a *assembler) word(use func(int32)) {
	if a.tokens[0].isName() {
		a.label(false, use)
	} else {
		use(a.number(-1<<31, 1<<32-1))
	}
}

func (a *assembler) label(inCode bool, use func(int32)) {
	t := a.next()
	if !t.isName() {
		t.fail("expected a label, but found %v", t)
	}
	a.later = append(a.later, func() {
		l, ok := a.labels[t.text]
		if !ok {
			t.fail("there is no label %v%s", t, phrase.DidYouMean(t.text, slices.Collect(maps.Keys(a.labels))))
		}
		if inCode && l.data {
			t.fail("%v is a label of data, not of an instruction", t)
		}
		use(l.address)
	})
}
