package layout

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// PluginSource returns the declarations of a plugin that depend on the runtime's insides: [Interface] as words,
// [Itab] as itab, a [Scheduler], and the runtime's map functions. Those take the session's own map type, because the
// plugin's twin of that type would hash keys differently.
func PluginSource() string {
	var text strings.Builder
	text.WriteString(`
type ptr = unsafe.Pointer
type words struct{ tab, data ptr }
type itab struct { _, _ ptr; _ uint32; methods [1 << 16]ptr }
`)
	const declaration = "//go:linkname %s runtime.%[1]s\n//go:noescape\nfunc %[1]s(t, m ptr, key %s) %s\n"
	for _, variant := range []mapVariant{anyKey, key32, key64, stringKey} {
		fmt.Fprintf(&text, declaration, variant.name(MapLookup), variant.key, "(ptr, bool)")
		fmt.Fprintf(&text, declaration, variant.name(MapUpdate), variant.key, "ptr")
	}
	fmt.Fprintf(&text, declaration, MapRemove, anyKey.key, "")
	return text.String() + schedulerSource
}

// A MapOp is an operation on a map, for which the runtime has one function for each variant of key.
type MapOp string

// These have the signatures of [MapAccess], [MapAssign] and [MapDelete], but for the key.
const (
	MapLookup MapOp = "mapaccess2"
	MapUpdate MapOp = "mapassign"
	MapRemove MapOp = "mapdelete"
)

type mapVariant struct{ suffix, key string }

var (
	anyKey    = mapVariant{"", "ptr"}
	key32     = mapVariant{"_fast32", "uint32"}
	key64     = mapVariant{"_fast64", "uint64"}
	stringKey = mapVariant{"_faststr", "string"}
)

func (v mapVariant) name(op MapOp) string { return string(op) + v.suffix }

// maxInlineElem is the largest element that a map holds in its slots. The quick variants know no others.
const maxInlineElem = 128

// Func returns the name in [PluginSource] of the quickest function for a map of type t, and the type that it takes
// the key as. That is "ptr" if it takes the key's address.
func (op MapOp) Func(t reflect.Type) (name, key string) {
	variant := anyKey
	isInteger := reflect.Int <= t.Key().Kind() && t.Key().Kind() <= reflect.Uintptr
	switch {
	case op == MapRemove: // Its variants are no quicker.
	case t.Elem().Size() > maxInlineElem:
	case t.Key().Kind() == reflect.String:
		variant = stringKey
	case isInteger && t.Key().Size() == 4:
		variant = key32
	case isInteger && t.Key().Size() == 8:
		variant = key64
	}
	return variant.name(op), variant.key
}

// The host links the quick variants only to probe them.

//go:linkname lookup32 runtime.mapaccess2_fast32
func lookup32(word, m unsafe.Pointer, key uint32) (unsafe.Pointer, bool)

//go:linkname update32 runtime.mapassign_fast32
func update32(word, m unsafe.Pointer, key uint32) unsafe.Pointer

//go:linkname lookup64 runtime.mapaccess2_fast64
func lookup64(word, m unsafe.Pointer, key uint64) (unsafe.Pointer, bool)

//go:linkname update64 runtime.mapassign_fast64
func update64(word, m unsafe.Pointer, key uint64) unsafe.Pointer

//go:linkname lookupString runtime.mapaccess2_faststr
func lookupString(word, m unsafe.Pointer, key string) (unsafe.Pointer, bool)

//go:linkname updateString runtime.mapassign_faststr
func updateString(word, m unsafe.Pointer, key string) unsafe.Pointer

// DeadlockSource is a file for a stand-alone program, which has Go report its deadlocks even if it links C, as the
// race detector and package net do. Such a program sets a thread aside for calls from C, and the runtime counts that
// thread as running for ever. A cell gets no such calls, so the runtime is told that the thread has been made already.
// The file needs the linker's flag -checklinkname=0.
const DeadlockSource = `package main

import _ "unsafe"

//go:linkname hasExtraThread_ runtime.cgoHasExtraM
var hasExtraThread_ = true
`
