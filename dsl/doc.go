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
// Package host lists the libraries that are linked in, and package bundle has their types and source.
// Package modules loads other packages from source. Package assist answers while the user types. Package magic finds
// the lines that are not Go, for which child runs commands and standalone builds real programs.
// Package layout holds all that depends on the Go runtime's insides. Package worker runs a session in a process of its own.
package dsl
