// Package intern copies, compares and numbers plain Go values, so that a
// model checker can hold a whole state as a few small integers.
package intern

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// FieldError reports a field that is not plain data.
type FieldError struct {
	Field string // the path to it, such as "ring.node.done"
	Type  reflect.Type
}

func (e *FieldError) Error() string {
	return fmt.Sprintf("field %s, of type %s, cannot be cloned: state and messages must be plain data", e.Field, e.Type)
}

// Copier makes snapshots. Keys are comparable only if one Copier made them.
// The zero value is ready; it is not safe for concurrent use.
type Copier struct {
	// Adjust, if set, may change each signed integer of a copy before it is
	// written to the key.
	Adjust func(reflect.Value)

	types map[reflect.Type]uint64
}

// Snapshot returns a deep copy of value, unexported fields included, and a key
// that another value shares only if it has the same contents and its parts
// alias one another in the same way.
func Snapshot[T any](c *Copier, value T) (T, string, error) {
	if c.types == nil {
		c.types = map[reflect.Type]uint64{}
	}
	w := walker{Copier: c}
	if err := w.detach(reflect.ValueOf(&value).Elem()); err != nil {
		name := strings.TrimPrefix(fmt.Sprintf("%T", value), "*")
		return value, "", &FieldError{Field: name + err.Field, Type: err.Type}
	}
	w.restoreOverlaps()
	for _, store := range w.stores {
		store()
	}
	return value, string(w.key), nil
}

// walker turns a shallow copy into a deep one, and writes its key as it goes.
type walker struct {
	*Copier
	key     []byte
	seen    map[reference]visit
	regions []region
	// Interfaces and maps take their contents by value, so they are filled
	// last, innermost first, when no pointer will change again.
	stores []func()
}

// reference identifies what a pointer, slice or map refers to.
type reference struct {
	address unsafe.Pointer
	length  int
	kind    reflect.Type
}

type visit struct {
	number int
	clone  reflect.Value
}

// region is the memory behind one pointer or slice of the original.
type region struct {
	number     int
	start, end uintptr
	clone      unsafe.Pointer
	holder     reflect.Value // the pointer or slice in the copy
}

func (w *walker) write(n uint64) { w.key = binary.AppendUvarint(w.key, n) }

func (w *walker) writeBool(b bool) {
	if b {
		w.write(1)
	} else {
		w.write(0)
	}
}

// detach replaces everything that v, which is settable, refers to by a copy.
func (w *walker) detach(v reflect.Value) *FieldError {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		w.writeBool(v.Bool())
	case v.CanInt():
		if w.Adjust != nil {
			w.Adjust(v)
		}
		w.key = binary.AppendVarint(w.key, v.Int())
	case v.CanUint():
		w.write(v.Uint())
	case v.CanFloat():
		w.write(math.Float64bits(v.Float()))
	case v.CanComplex():
		w.write(math.Float64bits(real(v.Complex())))
		w.write(math.Float64bits(imag(v.Complex())))
	case kind == reflect.String:
		w.write(uint64(v.Len()))
		w.key = append(w.key, v.String()...)
	case kind == reflect.Struct:
		return w.detachFields(v)
	case kind == reflect.Array:
		return w.detachElements(v)
	case v.IsNil():
		w.write(0)
	case kind == reflect.Interface:
		return w.detachInterface(v)
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		return w.detachReference(v)
	default:
		return &FieldError{Type: v.Type()}
	}
	return nil
}

func (w *walker) detachFields(v reflect.Value) *FieldError {
	for i := range v.NumField() {
		field := v.Field(i)
		if !field.CanSet() { // unexported
			field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
		}
		if err := w.detach(field); err != nil {
			err.Field = "." + v.Type().Field(i).Name + err.Field
			return err
		}
	}
	return nil
}

func (w *walker) detachElements(v reflect.Value) *FieldError {
	for i := range v.Len() {
		if err := w.detach(v.Index(i)); err != nil {
			err.Field = fmt.Sprintf("[%d]%s", i, err.Field)
			return err
		}
	}
	return nil
}

func (w *walker) detachInterface(v reflect.Value) *FieldError {
	content := settable(v.Elem())
	if w.types[content.Type()] == 0 {
		w.types[content.Type()] = uint64(len(w.types) + 1)
	}
	w.write(w.types[content.Type()])
	err := w.detach(content)
	w.stores = append(w.stores, func() { v.Set(content) })
	return err
}

func (w *walker) detachReference(v reflect.Value) *FieldError {
	target := reference{address: v.UnsafePointer(), kind: v.Type()}
	size := uintptr(1)
	switch v.Kind() {
	case reflect.Slice:
		target.length = v.Len()
		size = v.Type().Elem().Size() * uintptr(v.Len())
	case reflect.Pointer:
		size = v.Type().Elem().Size()
	}
	earlier, again := w.seen[target]
	if !again {
		earlier = visit{number: len(w.seen), clone: shallow(v)}
	}
	// Empty things share addresses by accident, and nothing can be written through them.
	if size > 0 && !again {
		if w.seen == nil {
			w.seen = map[reference]visit{}
		}
		w.seen[target] = earlier
	}
	if size > 0 && v.Kind() != reflect.Map {
		start := uintptr(target.address)
		w.regions = append(w.regions, region{len(w.regions), start, start + size, earlier.clone.UnsafePointer(), v})
	}
	original := settable(v)
	v.Set(earlier.clone)
	if again {
		w.write(uint64(2 + earlier.number))
		return nil
	}
	w.write(1)
	if v.Kind() == reflect.Pointer {
		return w.detach(v.Elem())
	}
	w.write(uint64(original.Len()))
	if v.Kind() == reflect.Slice {
		return w.detachElements(v)
	}
	return w.copyEntries(v, original)
}

// copyEntries fills a map in the order of its keys' encodings, so that equal
// maps get equal keys.
func (w *walker) copyEntries(clone, original reflect.Value) *FieldError {
	type entry struct {
		order      string
		key, value reflect.Value
	}
	var entries []entry
	for key, value := range original.Seq2() {
		// A key may point back at this map, which must not be entered again.
		scratch := walker{Copier: w.Copier, seen: map[reference]visit{
			{address: original.UnsafePointer(), kind: original.Type()}: {clone: clone},
		}}
		_ = scratch.detach(settable(key)) // reported below
		entries = append(entries, entry{string(scratch.key), settable(key), settable(value)})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
	for _, e := range entries {
		if err := cmp.Or(w.detach(e.key), w.detach(e.value)); err != nil {
			err.Field = fmt.Sprintf("[%v]%s", e.key, err.Field)
			return err
		}
		w.stores = append(w.stores, func() { clone.SetMapIndex(e.key, e.value) })
	}
	return nil
}

// restoreOverlaps redirects a pointer to a field or an element, or a slice of a
// slice, into the copy of the whole.
func (w *walker) restoreOverlaps() {
	slices.SortFunc(w.regions, func(a, b region) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), cmp.Compare(a.number, b.number))
	})
	var whole region
	var overlaps [][3]uint64
	for _, part := range w.regions {
		if part.end > whole.end {
			whole = part
			continue
		}
		offset := part.start - whole.start
		overlaps = append(overlaps, [3]uint64{uint64(part.number), uint64(whole.number), uint64(offset)})
		address, element := unsafe.Add(whole.clone, offset), part.holder.Type().Elem()
		if part.holder.Kind() == reflect.Slice {
			part.holder.Set(reflect.SliceAt(element, address, part.holder.Len()))
		} else {
			part.holder.Set(reflect.NewAt(element, address))
		}
	}
	slices.SortFunc(overlaps, func(a, b [3]uint64) int { return cmp.Compare(a[0], b[0]) })
	for _, overlap := range overlaps {
		for _, n := range overlap {
			w.write(n)
		}
	}
}

// shallow returns a new pointer or slice with v's contents, or a new empty map.
func shallow(v reflect.Value) reflect.Value {
	switch v.Kind() {
	case reflect.Pointer:
		return settable(v.Elem()).Addr()
	case reflect.Slice:
		clone := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(clone, v)
		return clone
	default:
		return reflect.MakeMapWithSize(v.Type(), v.Len())
	}
}

func settable(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	return clone
}
