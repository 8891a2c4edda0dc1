package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// callAdvice returns what to add to an error about the argument at pos, if the argument has one call too many or too
// few. For example, Run(election.LCR()) should be Run(election.LCR), and Run(election.Bully) lacks Bully's arguments.
func callAdvice(p *pass, pos token.Pos) string {
	for _, file := range p.Files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return arg.Pos() == pos })
			if i < 0 {
				continue
			}
			if why, argument := repair(p.Info, call.Args[i], parameterType(p.Info, call, i)); why != "" {
				return fmt.Sprintf("; %s: %s", why, withArgument(call, i, argument))
			}
		}
	}
	return ""
}

// repair returns the text of an argument that has the wanted type, and says how it differs from the given one.
// It returns empty strings if it knows of none.
func repair(info *types.Info, arg ast.Expr, want types.Type) (why, argument string) {
	got := info.TypeOf(arg)
	if want == nil || got == nil || got == types.Typ[types.Invalid] || types.AssignableTo(got, want) {
		return "", ""
	}
	call, isCall := arg.(*ast.CallExpr)
	if isCall && signatureOf(info, call.Fun) != nil && types.AssignableTo(info.TypeOf(call.Fun), want) {
		return "pass the function without calling it", types.ExprString(call.Fun)
	}
	if f := signatureOf(info, arg); f != nil && f.Results().Len() == 1 {
		if _, isLiteral := arg.(*ast.FuncLit); !isLiteral && types.AssignableTo(f.Results().At(0).Type(), want) {
			return "call the function and pass its result", types.ExprString(arg) + "(" + parameterNames(f) + ")"
		}
	}
	f, ok := want.Underlying().(*types.Signature)
	wantsMaker := ok && f.Params().Len() == 0 && f.Results().Len() == 1
	if wantsMaker && types.AssignableTo(got, f.Results().At(0).Type()) {
		made := types.ExprString(arg)
		if _, isVariable := arg.(*ast.Ident); isVariable {
			made = "…" // returning the variable would not make a new value
		}
		result := types.TypeString(f.Results().At(0).Type(), (*types.Package).Name)
		return "pass a function that makes a new value", fmt.Sprintf("func() %s { return %s }", result, made)
	}
	return "", ""
}

// signatureOf returns nil unless the expression is a function.
func signatureOf(info *types.Info, e ast.Expr) *types.Signature {
	if !info.Types[e].IsValue() {
		return nil
	}
	signature, _ := info.Types[e].Type.Underlying().(*types.Signature)
	return signature
}

// parameterType returns the type that a call's i-th argument must have, or nil if that is not known.
func parameterType(info *types.Info, call *ast.CallExpr, i int) types.Type {
	f := signatureOf(info, call.Fun)
	if f == nil || call.Ellipsis.IsValid() {
		return nil
	}
	last := f.Params().Len() - 1
	switch {
	case f.Variadic() && i >= last:
		if list, ok := f.Params().At(last).Type().(*types.Slice); ok {
			return list.Elem()
		}
	case i <= last:
		return f.Params().At(i).Type()
	}
	return nil
}

// parameterNames writes a function's parameters as the arguments of a call, such as "timeout, failed...".
func parameterNames(f *types.Signature) string {
	var names []string
	for parameter := range f.Params().Variables() {
		names = append(names, cmp.Or(parameter.Name(), "…"))
	}
	if f.Variadic() {
		return strings.Join(names, ", ") + "..."
	}
	return strings.Join(names, ", ")
}

// withArgument writes a call with its i-th argument replaced, and without its receiver or package.
func withArgument(call *ast.CallExpr, i int, argument string) string {
	function := call.Fun
	if selector, ok := function.(*ast.SelectorExpr); ok {
		function = selector.Sel
	}
	var arguments []string
	for _, arg := range call.Args {
		arguments = append(arguments, types.ExprString(arg))
	}
	arguments[i] = argument
	return types.ExprString(function) + "(" + strings.Join(arguments, ", ") + ")"
}
