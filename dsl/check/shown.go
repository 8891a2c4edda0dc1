package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/gophernb/gophernb/dsl/host"
)

// Shown describes the values of a cell's last expression, which [HookShow] gets.
type Shown struct {
	// StartsWithCount says that the first value only counts what a library has written or scanned.
	StartsWithCount bool
	// EndsInError says that the last value is the error that a call has returned.
	EndsInError bool
}

// Trim returns the values without the count and without a nil error, neither of which is worth showing.
func (s Shown) Trim(values []any) []any {
	if s.EndsInError && values[len(values)-1] == nil {
		values = values[:len(values)-1]
	}
	if s.StartsWithCount {
		values = values[1:]
	}
	return values
}

func (k *checker) shownExpr() ast.Expr { return k.shown.X.(*ast.CallExpr).Args[0] }

// finishShown describes the last expression. A call with nothing to show is taken out of the hook again.
func (k *checker) finishShown(p *pass) Shown {
	call, isCall := ast.Unparen(k.shownExpr()).(*ast.CallExpr)
	if !isCall {
		return Shown{}
	}
	callee := typeutil.Callee(p.Info, call)
	if p.Info.Types[call].IsVoid() || callee == types.Universe.Lookup("copy") {
		k.shown.X = k.shownExpr()
		return Shown{}
	}
	last := p.Info.TypeOf(call)
	if results, ok := last.(*types.Tuple); ok {
		last = results.At(results.Len() - 1).Type()
	}
	endsInError := types.Identical(last, types.Universe.Lookup("error").Type())
	return Shown{StartsWithCount: endsInError && returnsCount(callee), EndsInError: endsInError}
}

// returnsCount reports whether callee is one of the library functions that write or scan, and that return a count
// before their error. They are the functions of fmt, the copying functions of io, and the writers' Write methods.
func returnsCount(callee types.Object) bool {
	fn, ok := callee.(*types.Func)
	if !ok || fn.Signature().Results().Len() != 2 {
		return false
	}
	path := fn.Pkg().Path()
	isStandard := host.Has(path) && !strings.Contains(path, ".")
	count, isBasic := fn.Signature().Results().At(0).Type().(*types.Basic)
	switch {
	case !isStandard || !isBasic || count.Info()&types.IsInteger == 0:
		return false
	case fn.Signature().Recv() != nil:
		return strings.HasPrefix(fn.Name(), "Write")
	case path == "io":
		return slices.Contains([]string{"Copy", "CopyBuffer", "CopyN", "WriteString"}, fn.Name())
	}
	return path == "fmt"
}
