package typekey

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"
)

// checked type-checks declarations as a new package with the given path, and returns the type of the variable v.
func checked(t *testing.T, path, source string) types.Type {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", "package main; "+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}}
	if _, err := new(types.Config).Check(path, fset, []*ast.File{file}, info); err != nil {
		t.Fatal(err)
	}
	for id, obj := range info.Defs {
		if id.Name == "v" {
			return obj.Type()
		}
	}
	t.Fatalf("there is no v in %s", source)
	return nil
}

func TestKeysOfTwoChecks(t *testing.T) {
	const (
		same         = "the same"
		otherMethods = "the same layout"
		different    = "different"
	)
	const point, ring = "type T struct{ x int }; var v T; ", "type A struct{ b *B }; var v A; "
	for _, c := range []struct{ a, b, want string }{
		{point, point, same},
		{point, "type T struct{ x num }; type num = int; var v T", same},
		{point, point + "type U int; func (U) m() {}", same},
		{point, "type U struct{ x int }; var v U", different},
		{point, "type T struct{ y int }; var v T", different},
		{point, "type T struct{ x int64 }; var v T", different},
		{point, "type T struct{ x int `tag` }; var v T", different},

		{point, point + "func (T) m() {}", otherMethods},
		{point + "func (T) m() {}", point + "func (*T) m() {}", otherMethods},
		{point + "func (T) m() {}", point + "func (T) m(int) {}", otherMethods},
		{point + "func (T) m(a int) {}", point + "func (t T) m(b int) { println() }", same},
		{point + "func (T) m() {}; func (T) n() {}", point + "func (T) n() {}; func (T) m() {}", same},

		{ring + "type B struct{ a *A }", "type B struct{ a *A }; " + ring, same},
		{ring + "type B struct{ a *A }", ring + "type B struct{ a *A; n int }", different},
		{ring + "type B struct{ a *A }", ring + "type B struct{ a *A }; func (B) m() {}", otherMethods},

		{"type G[E any] []E; var v G[int]", "type G[F any] []F; var v G[int]", same},
		{"type G[E any] []E; var v G[int]", "type G[E any] []E; var v G[uint]", different},
		{"type G[E, F any] []E; var v G[int, int]", "type G[E, F any] []F; var v G[int, int]", different},

		{"func f() { type L int; var v L; _ = v }", "func f() { type L int; var v L; _ = v }", different},
	} {
		a, b := checked(t, SessionPath, c.a), checked(t, SessionPath, c.b)
		got := different
		if New().Full(a) == New().Full(b) {
			got = same
		} else if New().Layout(a) == New().Layout(b) {
			got = otherMethods
		}
		if got != c.want {
			t.Errorf("%s\n%s\nare %s, want %s", c.a, c.b, got, c.want)
		}
	}
}

// Within one check, go/types is the reference: two types have the same key exactly if they are identical.
func TestKeysAgreeWithIdentical(t *testing.T) {
	list := checked(t, SessionPath, `type T int; var v func(
		int, T, byte, uint8, rune, int32, any, interface{}, error, interface{ Error() string },
		*int, []int, [1]int, [2]int, [][]int, map[int]T, map[T]int, chan int, <-chan int, chan<- int,
		chan<- chan int, chan (<-chan int), func(), func(int), func() int, func(a int), func([]int), func(...int),
		func(int, int), func(int) int, func() (int, int), func(func(int), int), func(func(int, int)),
		struct{}, struct{ T }, struct{ T T }, struct{ a, b int }, struct{ b, a int }, struct{ a int "x" },
		interface{ m(); n() }, interface{ n(); interface{ m() } }, interface{ m(T) },
	)`).(*types.Signature).Params()
	keys := New()
	for a := range list.Variables() {
		for b := range list.Variables() {
			want := types.Identical(a.Type(), b.Type())
			if got := keys.Full(a.Type()) == keys.Full(b.Type()); got != want {
				t.Errorf("%s and %s: the keys are equal: %t, want %t", a.Type(), b.Type(), got, want)
			}
		}
	}
}

func TestKeyDoesNotDependOnEarlierQuestions(t *testing.T) {
	const source = "type A struct{ *B }; type B struct{ *C; *A }; type C struct{ *B; D }; type D []D; "
	signature := checked(t, SessionPath, source+"var v func(A, B, C, D)").(*types.Signature)
	all := slices.Collect(signature.Params().Variables())
	for _, first := range all {
		keys := New()
		keys.Full(first.Type())
		for _, v := range all {
			if got, want := keys.Full(v.Type()), New().Full(v.Type()); got != want {
				t.Errorf("after %s, the key of %s is %s, want %s", first.Type(), v.Type(), got, want)
			}
		}
	}
}

func TestLibraryTypesAreKnownByName(t *testing.T) {
	key := func(path, source string) string { return New().Full(checked(t, path, source)) }
	if key("a", "type T int; var v T") != key("a", "type T struct{}; var v T") {
		t.Error("the key of a library's type depends on more than its name")
	}
	if key("a", "type T int; var v T") == key("b", "type T int; var v T") {
		t.Error("the types of two packages have one key")
	}
}

func TestMentions(t *testing.T) {
	const source = "type A struct{ Hidden }; type Hidden int; type G[E any] []E; type B int; type Alias = B; "
	got := Mentions(checked(t, SessionPath, source+"var v map[*A]func(error) G[Alias]"))
	if want := []string{"A", "G", "B"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
