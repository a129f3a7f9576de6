// Package inspect looks inside processes and messages by reflection, unexported
// fields included, so that an algorithm needs no code to be shown or measured.
// It leaves out markers such as [election.NoTimers], and a stored
// [election.Info], which is what a process was told rather than its state.
package inspect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/hustings/hustings/election"
)

// Past these limits, the rest of a value is shown as "…".
const (
	maxDepth = 16
	maxBytes = 16 << 10
)

const ellipsis = `"…"`

// TypeName returns the name of a value's type, without its package.
func TypeName(value any) string {
	t := reflect.TypeOf(value)
	if t == nil {
		return "nil"
	}
	return typeName(t)
}

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Name() == "" {
		return t.Kind().String()
	}
	return t.Name()
}

// JSON returns a value as JSON, the same for equal values. A struct's fields
// keep their order, and a value in an interface is {"ItsType": value}.
func JSON(value any) json.RawMessage { return appendValue(nil, reflect.ValueOf(value), 0) }

func appendValue(out []byte, v reflect.Value, depth int) []byte {
	if depth > maxDepth || len(out) > maxBytes {
		return append(out, ellipsis...)
	}
	if name, ok := constantName(v); ok {
		return appendString(out, name)
	}
	switch kind := v.Kind(); {
	case kind == reflect.Invalid, (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return append(out, "null"...)
	case kind == reflect.Bool:
		return strconv.AppendBool(out, v.Bool())
	case v.CanInt():
		return strconv.AppendInt(out, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(out, v.Uint(), 10)
	case v.CanFloat() && !math.IsInf(v.Float(), 0) && !math.IsNaN(v.Float()):
		return strconv.AppendFloat(out, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanFloat(), v.CanComplex(), kind == reflect.String:
		return appendString(out, fmt.Sprintf("%.*s", maxBytes, fmt.Sprint(v)))
	case kind == reflect.Pointer:
		return appendValue(out, v.Elem(), depth+1)
	case kind == reflect.Interface:
		out = append(appendString(append(out, '{'), typeName(v.Elem().Type())), ':')
		return append(appendValue(out, v.Elem(), depth+1), '}')
	case kind == reflect.Slice, kind == reflect.Array:
		return appendList(out, v, depth)
	case kind == reflect.Map:
		return appendMap(out, v, depth)
	case kind == reflect.Struct:
		return appendStruct(out, v, depth)
	default:
		return appendString(out, kind.String())
	}
}

// constantName returns the name of an integer whose type has a String method.
func constantName(v reflect.Value) (string, bool) {
	if !v.CanInt() && !v.CanUint() || !v.Type().Implements(reflect.TypeFor[fmt.Stringer]()) {
		return "", false
	}
	// Methods cannot be called through an unexported field, but can on a copy.
	free := reflect.New(v.Type()).Elem()
	if v.CanInt() {
		free.SetInt(v.Int())
	} else {
		free.SetUint(v.Uint())
	}
	return fmt.Sprint(free.Interface()), true
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(out, quoted...)
}

func appendList(out []byte, v reflect.Value, depth int) []byte {
	out = append(out, '[')
	for i := range v.Len() {
		if i > 0 {
			out = append(out, ',')
		}
		full := len(out) > maxBytes
		if out = appendValue(out, v.Index(i), depth+1); full {
			break
		}
	}
	return append(out, ']')
}

func appendMap(out []byte, v reflect.Value, depth int) []byte {
	type entry struct {
		key   []byte
		value reflect.Value
	}
	var entries []entry
	for key, value := range v.Seq2() {
		text := appendValue(nil, key, depth+1)
		if text[0] != '"' {
			text = appendString(nil, string(text))
		}
		entries = append(entries, entry{text, value})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if len(a.key) != len(b.key) { // so that numbers ascend
			return len(a.key) - len(b.key)
		}
		return bytes.Compare(a.key, b.key)
	})
	out = append(out, '{')
	for i, e := range entries {
		if i > 0 {
			out = append(out, ',')
		}
		full := len(out) > maxBytes
		if out = appendValue(append(append(out, e.key...), ':'), e.value, depth+1); full {
			break
		}
	}
	return append(out, '}')
}

func appendStruct(out []byte, v reflect.Value, depth int) []byte {
	out = append(out, '{')
	empty := len(out)
	for field, value := range v.Fields() {
		if hidden(field.Type) || optional(field) && value.IsZero() {
			continue
		}
		if len(out) > empty {
			out = append(out, ',')
		}
		out = append(append(append(out, '"'), field.Name...), '"', ':')
		out = appendValue(out, value, depth+1)
	}
	return append(out, '}')
}

func hidden(t reflect.Type) bool {
	return t.Size() == 0 || t == reflect.TypeFor[election.Info]() || t == reflect.TypeFor[*election.Info]()
}
