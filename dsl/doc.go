// Package dsl is the language of gophernb: Go, in cells.
//
// A [Session] passes each cell through one package for each stage:
//
//	cell → check → lower → interp     yaegi starts the code at once
//	                    ↘  native     and what turns hot goes on as machine code
//
// Package cell separates declarations from statements. Package check applies go/types to them and to the earlier
// declarations that they affect. Package lower applies go/ssa and gives the functions of package ir, whose types are
// real run-time types. Both tiers run that one form, on the same variables, with the support of package rt.
//
// Package host lists the libraries that are linked in. Package bundle has their types and source, package effects says
// what their functions do, and package replace has the few that cells get in another form. The libraries reach the
// session only through [Session.Host].
//
// Package layout holds all that depends on the Go runtime's insides. Package worker runs a session in a process of its
// own. The file docs/architecture.md describes the other packages.
package dsl
