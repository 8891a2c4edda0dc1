// Package callers tells apart the chains of calls that lead to a function.
package callers
