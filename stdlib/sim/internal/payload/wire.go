package payload

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// A Codec writes values as bytes, for another process that runs the same program.
// Unlike gob, it keeps private fields, tells nil from empty, and needs no registration of types.
type Codec struct {
	types map[string]reflect.Type
	keys  map[reflect.Type]string
}

// NewCodec takes the program's types, under keys that are the same in each process.
func NewCodec(types map[string]reflect.Type) *Codec {
	c := &Codec{types: map[string]reflect.Type{}, keys: map[reflect.Type]string{}}
	add := func(key string, t reflect.Type) { c.types[key], c.keys[t] = t, key }
	for key, t := range types {
		add(key, t)
	}
	for _, value := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
		uintptr(0), float32(0), 0.0, complex64(0), 0i, errors.New(""), []any{}, map[string]any{},
	} {
		add(fmt.Sprintf("built-in %T", value), reflect.TypeOf(value))
	}
	return c
}

// deepest ends the encoding of a value that refers to itself.
const deepest = 100_000

// Encode panics with an error if the value holds something that cannot leave the process, such as a channel.
func (c *Codec) Encode(value any) []byte {
	e := encoder{Codec: c}
	e.value(reflect.ValueOf(&value).Elem(), 0)
	return e.data
}

// Decode takes what Encode has returned.
func (c *Codec) Decode(data []byte) (value any) {
	d := decoder{c, bytes.NewBuffer(data)}
	d.value(reflect.ValueOf(&value).Elem())
	return value
}

// memoryOf returns the bytes of a number, or of a slice of numbers, and false for any other value.
func memoryOf(v reflect.Value) ([]byte, bool) {
	if v.Kind() <= reflect.Complex128 {
		return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size()), true
	}
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() <= reflect.Complex128 {
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size())), true
	}
	return nil, false
}

// eachPart visits the elements of an array or a slice, or the fields of a struct, private ones too.
func eachPart(v reflect.Value, visit func(reflect.Value)) {
	if v.Kind() != reflect.Struct {
		for i := range v.Len() {
			visit(v.Index(i))
		}
		return
	}
	for _, field := range v.Fields() {
		visit(reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem())
	}
}

func isNillable(v reflect.Value) bool {
	return reflect.Chan <= v.Kind() && v.Kind() <= reflect.Slice || v.Kind() == reflect.UnsafePointer
}

func variableWith(v reflect.Value) reflect.Value {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

type encoder struct {
	*Codec
	data []byte
}

func (e *encoder) number(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

func (e *encoder) text(text string) {
	e.number(len(text))
	e.data = append(e.data, text...)
}

// value takes a variable. What can be nil begins with 0 if it is, and otherwise with 1 plus its length.
func (e *encoder) value(v reflect.Value, depth int) {
	switch {
	case depth > deepest:
		panic(errors.New("a value that refers to itself cannot be sent to another operating-system process"))
	case isNillable(v) && v.IsNil():
		e.number(0)
		return
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Map:
		e.number(1 + v.Len())
	case isNillable(v):
		e.number(1)
	}
	e.contents(v, depth+1)
}

func (e *encoder) contents(v reflect.Value, depth int) {
	if memory, ok := memoryOf(v); ok {
		e.data = append(e.data, memory...)
		return
	}
	if moment, ok := v.Addr().Interface().(*time.Time); ok { // Its monotonic reading means nothing elsewhere.
		data, _ := moment.MarshalBinary()
		e.text(string(data))
		return
	}
	switch v.Kind() {
	case reflect.String:
		e.text(v.String())
	case reflect.Array, reflect.Slice, reflect.Struct:
		eachPart(v, func(part reflect.Value) { e.value(part, depth) })
	case reflect.Pointer:
		e.value(v.Elem(), depth)
	case reflect.Map:
		for key, element := range v.Seq2() {
			e.value(variableWith(key), depth)
			e.value(variableWith(element), depth)
		}
	case reflect.Interface:
		e.dynamic(v.Elem(), depth)
	default:
		panic(fmt.Errorf("a %v cannot be sent to another operating-system process", v.Type()))
	}
}

func (e *encoder) dynamic(v reflect.Value, depth int) {
	if e.keys[v.Type()] == "" {
		err, isError := v.Interface().(error)
		if !isError {
			panic(fmt.Errorf("a %v cannot be sent to another operating-system process, "+
				"because the program never names that type", v.Type()))
		}
		v = reflect.ValueOf(errors.New(err.Error()))
	}
	e.text(e.keys[v.Type()])
	e.value(variableWith(v), depth)
}

type decoder struct {
	*Codec
	data *bytes.Buffer
}

func (d decoder) number() int {
	n, _ := binary.ReadUvarint(d.data)
	return int(n)
}

func (d decoder) text() string { return string(d.data.Next(d.number())) }

func (d decoder) value(v reflect.Value) {
	length := 0
	if isNillable(v) {
		length = d.number() - 1
	}
	if length < 0 {
		return
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), length, length))
	}
	if memory, ok := memoryOf(v); ok {
		copy(memory, d.data.Next(len(memory)))
		return
	}
	if moment, ok := v.Addr().Interface().(*time.Time); ok {
		_ = moment.UnmarshalBinary([]byte(d.text()))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(d.text())
	case reflect.Pointer:
		v.Set(d.variable(v.Type().Elem()).Addr())
	case reflect.Map:
		v.Set(reflect.MakeMapWithSize(v.Type(), length))
		for range length {
			v.SetMapIndex(d.variable(v.Type().Key()), d.variable(v.Type().Elem()))
		}
	case reflect.Interface:
		v.Set(d.variable(d.types[d.text()]))
	default:
		eachPart(v, d.value)
	}
}

func (d decoder) variable(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v)
	return v
}
