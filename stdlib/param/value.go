package param

import (
	"encoding"
	"encoding/json"
	"fmt"
	"go/constant"
	"go/token"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Parse reads a value of type t. Numbers are written as in Go, durations as "1.5s", and lists as "8,16,32".
// Text is taken as it is, or may be in JSON's quotes. Lists, maps and structs may be JSON.
func Parse(t reflect.Type, text string) (reflect.Value, error) {
	text = Unquote(text)
	v := reflect.New(t).Elem()
	if !fill(v, text) {
		return v, fmt.Errorf("%q is not a valid %s%s", text, strings.ReplaceAll(t.String(), "main.", ""), example(t))
	}
	return v, nil
}

var durationType = reflect.TypeFor[time.Duration]()

func fill(v reflect.Value, text string) (ok bool) {
	if own, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return own.UnmarshalText([]byte(text)) == nil
	}
	if v.Kind() == reflect.String {
		v.SetString(text)
		return true
	}
	text = strings.TrimSpace(text)
	switch {
	case v.Type() == durationType:
		d, err := time.ParseDuration(text)
		v.SetInt(int64(d))
		return err == nil
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err == nil
	case v.CanInt():
		n, exact := constant.Int64Val(whole(text))
		v.SetInt(n)
		return exact && !v.OverflowInt(n)
	case v.CanUint():
		n, exact := constant.Uint64Val(whole(text))
		v.SetUint(n)
		return exact && !v.OverflowUint(n)
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(x)
		return err == nil
	case v.Kind() == reflect.Slice:
		return fillList(v, text)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return json.Valid([]byte(text)) && decoder.Decode(v.Addr().Interface()) == nil
}

// whole reads a whole number, which may be written as 1e6, 1_000 or 0x40. A leading zero is padding, so 010 is ten.
func whole(text string) constant.Value {
	digits, sign := strings.TrimPrefix(text, "+"), token.ADD
	if rest, ok := strings.CutPrefix(text, "-"); ok {
		digits, sign = rest, token.SUB
	}
	if digits == "" || digits[0] < '0' || digits[0] > '9' || len(digits) > 100 {
		return constant.MakeUnknown()
	}
	return constant.ToInt(constant.UnaryOp(sign, constant.MakeFromLiteral(digits, token.FLOAT, 0), 0))
}

func fillList(v reflect.Value, text string) bool {
	var items []json.RawMessage
	if strings.HasPrefix(text, "[") {
		if json.Unmarshal([]byte(text), &items) != nil {
			return false
		}
	} else if text != "" {
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, []byte(strings.TrimSpace(item)))
		}
	}
	for _, item := range items {
		element, err := Parse(v.Type().Elem(), string(item))
		if err != nil {
			return false
		}
		v.Set(reflect.Append(v, element))
	}
	return true
}

func example(t reflect.Type) string {
	switch {
	case t == durationType:
		return ", such as 1.5s"
	case t.Kind() == reflect.Bool:
		return ": write true or false"
	case t.Kind() == reflect.Slice:
		return ": put commas between its elements"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return ": write it as JSON"
	}
	return ""
}

// Format is the inverse of [Parse]. It fails for a type that no text can stand for.
func Format(v reflect.Value) (string, error) {
	_, isText := reflect.TypeAssert[encoding.TextMarshaler](v)
	switch {
	case isText:
	case v.Type() == durationType:
		return time.Duration(v.Int()).String(), nil
	case v.CanFloat(): // JSON has no infinity.
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), nil
	case v.Kind() == reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			item, err := Format(v.Index(i))
			if err != nil {
				return "", err
			}
			if !json.Valid([]byte(item)) {
				item = Quote(item)
			}
			items[i] = item
		}
		return "[" + strings.Join(items, ",") + "]", nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(v.Interface()) != nil {
		return "", fmt.Errorf("a %s cannot be a parameter: use numbers, text, or lists, maps and structs of them",
			v.Type())
	}
	return strings.TrimSpace(text.String()), nil
}

// Quote returns text in the quotes that [Parse] takes off.
func Quote(text string) string {
	quoted, _ := Format(reflect.ValueOf(text)) // Any string will do.
	return quoted
}

// Unquote is the inverse of [Quote]. Other text stays as it is.
func Unquote(text string) string {
	var plain string
	if strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &plain) == nil {
		return plain
	}
	return text
}
