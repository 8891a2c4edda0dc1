package payload

import "reflect"

// Garble returns v with one of the numbers, truth values or strings directly inside it changed a little.
// A pointer is followed, and what it points to is changed in place. random(n) returns a number below n.
func Garble(v any, random func(n int) int) any {
	if v == nil {
		return nil
	}
	whole := reflect.New(reflect.TypeOf(v)).Elem()
	whole.Set(reflect.ValueOf(v))
	parts := scalars(reflect.Indirect(whole), nil)
	if len(parts) == 0 {
		return v
	}
	part := parts[random(len(parts))]
	// Going through the address makes an unexported field settable.
	part = reflect.NewAt(part.Type(), part.Addr().UnsafePointer()).Elem()
	switch step := 2*random(2) - 1; {
	case part.CanInt():
		part.SetInt(part.Int() + int64(step))
	case part.CanUint():
		part.SetUint(part.Uint() + uint64(step))
	case part.CanFloat():
		part.SetFloat(part.Float() + float64(step))
	case part.Kind() == reflect.Bool:
		part.SetBool(!part.Bool())
	default:
		part.SetString(part.String() + "?")
	}
	return whole.Interface()
}

func scalars(v reflect.Value, found []reflect.Value) []reflect.Value {
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			found = scalars(v.Field(i), found)
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			found = scalars(v.Index(i), found)
		}
	case v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool || v.Kind() == reflect.String:
		found = append(found, v)
	}
	return found
}
