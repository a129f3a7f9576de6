package leasecheck

import (
	"crypto/sha256"
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// table numbers the values that one kind of party or message takes, from 1.
type table[T any] struct {
	values  []*T
	serials []serials
	numbers map[[sha256.Size]byte]uint32
	bytes   int64
}

func newTable[T any]() table[T] {
	return table[T]{values: []*T{nil}, serials: []serials{{}}, numbers: map[[sha256.Size]byte]uint32{}}
}

// add returns the number of a value, as an edit leaves it.
func (t *table[T]) add(value *T, change edit) uint32 {
	var held serials
	value = clone(value, func(field string, v reflect.Value) {
		if change(field, v); isSerial(field) {
			held.add(v.Uint())
		}
	})
	key := appendKey(make([]byte, 0, 512), reflect.ValueOf(value))
	hash := sha256.Sum256(key)
	if t.numbers[hash] == 0 {
		t.numbers[hash] = uint32(len(t.values))
		t.values, t.serials = append(t.values, value), append(t.serials, held)
		t.bytes += int64(200 + 8*len(key)) // an estimate
	}
	return t.numbers[hash]
}

// edit may change a field of a copy, given its name.
type edit func(field string, v reflect.Value)

func unchanged(string, reflect.Value) {}

// clone returns a deep copy, unexported fields included. Unlike a snapshot of
// package intern, it tells the edit each field's name.
func clone[T any](value *T, change edit) *T {
	c := cloner{change, map[unsafe.Pointer]reflect.Value{}}
	c.detach(reflect.ValueOf(&value).Elem())
	return value
}

type cloner struct {
	change edit
	copies map[unsafe.Pointer]reflect.Value
}

// The lease never changes values of these types in place, so copies share them.
var shared = []reflect.Type{
	reflect.TypeFor[*lease.Stance](), reflect.TypeFor[lease.Charter](), reflect.TypeFor[lease.Terms](),
	reflect.TypeFor[lease.Roll](), reflect.TypeFor[lease.Identity](), reflect.TypeFor[past](),
}

func (c cloner) detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind < reflect.Array || kind == reflect.String || slices.Contains(shared, v.Type()):
	case kind == reflect.Struct:
		for i, name := range fieldNames(v.Type()) {
			field := v.Field(i)
			field = reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
			c.detach(field)
			c.change(name, field)
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	case v.IsNil():
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	case kind == reflect.Map:
		entries := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(key, c.copyOf(value))
		}
		v.Set(entries)
	default:
		if _, copied := c.copies[v.UnsafePointer()]; !copied {
			c.copies[v.UnsafePointer()] = c.copyOf(v.Elem()).Addr()
		}
		v.Set(c.copies[v.UnsafePointer()])
	}
}

func (c cloner) copyOf(v reflect.Value) reflect.Value {
	duplicate := reflect.New(v.Type()).Elem()
	duplicate.Set(v)
	c.detach(duplicate)
	return duplicate
}

var namesByType sync.Map

func fieldNames(t reflect.Type) []string {
	if names, known := namesByType.Load(t); known {
		return names.([]string)
	}
	var names []string
	for i := range t.NumField() {
		names = append(names, t.Field(i).Name)
	}
	namesByType.Store(t, names)
	return names
}

// appendKey writes a value's contents, whatever its parts share with each other.
func appendKey(key []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return binary.AppendVarint(key, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(key, v.Uint())
	case kind == reflect.Bool || kind == reflect.Pointer:
		if v.IsZero() {
			return append(key, 0)
		}
		if key = append(key, 1); kind == reflect.Pointer {
			return appendKey(key, v.Elem())
		}
	case kind == reflect.String:
		return append(append(key, v.String()...), 0)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			key = appendKey(key, v.Field(i))
		}
	case kind == reflect.Map:
		var entries [][]byte
		for k, value := range v.Seq2() {
			entries = append(entries, appendKey(appendKey(nil, k), value))
		}
		slices.SortFunc(entries, slices.Compare)
		return append(binary.AppendUvarint(key, uint64(len(entries))), slices.Concat(entries...)...)
	default:
		key = binary.AppendUvarint(key, uint64(v.Len()))
		for i := range v.Len() {
			key = appendKey(key, v.Index(i))
		}
	}
	return key
}
