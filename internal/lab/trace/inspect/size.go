package inspect

import "reflect"

// Sizer measures values in words: one for each id, number, flag or string that
// they hold, but none for an optional field that is zero. That is the textbooks' measure, and it does not depend on the
// machine. The zero value is ready to use, by one goroutine.
type Sizer struct {
	shapes    map[reflect.Type]*shape
	recent    [2]*shape // a run mostly asks of one process type and one message type
	allowance int       // of values to visit, which ends a walk through a cycle of pointers
}

// shape is what can be told from a type alone, so that most values need no walk.
type shape struct {
	of           reflect.Type
	words        int  // in the parts whose size is fixed
	variable     bool // whether there are other parts
	fields       []field
	key, element *shape
}

// field is a part of a struct whose size varies.
type field struct {
	index    int
	shape    *shape
	optional bool
}

// Words returns the size of a value.
func (s *Sizer) Words(value any) int {
	s.allowance = 1 << 24
	return s.dynamic(reflect.ValueOf(value), 0)
}

func (s *Sizer) dynamic(v reflect.Value, depth int) int {
	if !v.IsValid() {
		return 0
	}
	t := v.Type()
	for _, recent := range s.recent {
		if recent != nil && recent.of == t {
			return s.words(v, recent, depth)
		}
	}
	s.recent = [2]*shape{s.shapeOf(t), s.recent[0]}
	return s.words(v, s.recent[0], depth)
}

func (s *Sizer) words(v reflect.Value, shape *shape, depth int) int {
	if s.allowance--; !v.IsValid() || depth > maxDepth || s.allowance < 0 {
		return 0
	}
	total := shape.words
	if !shape.variable {
		return total
	}
	switch v.Kind() {
	case reflect.Interface:
		return s.dynamic(v.Elem(), depth+1)
	case reflect.Pointer:
		return s.words(v.Elem(), shape.element, depth+1)
	case reflect.Struct:
		for _, field := range shape.fields {
			if value := v.Field(field.index); !field.optional || !value.IsZero() {
				total += s.words(value, field.shape, depth+1)
			}
		}
	case reflect.Map:
		if !shape.key.variable && !shape.element.variable {
			return v.Len() * (shape.key.words + shape.element.words)
		}
		for entry := v.MapRange(); entry.Next(); {
			total += s.words(entry.Key(), shape.key, depth+1) + s.words(entry.Value(), shape.element, depth+1)
		}
	default:
		if !shape.element.variable {
			return v.Len() * shape.element.words
		}
		for i := range v.Len() {
			total += s.words(v.Index(i), shape.element, depth+1)
		}
	}
	return total
}

func (s *Sizer) shapeOf(t reflect.Type) *shape {
	if known := s.shapes[t]; known != nil {
		return known
	}
	if s.shapes == nil {
		s.shapes = map[reflect.Type]*shape{}
	}
	// A type that is met again before it is finished refers to itself, so its size varies.
	result := &shape{of: t, variable: true}
	s.shapes[t] = result
	switch kind := t.Kind(); {
	case hidden(t), kind == reflect.Func, kind == reflect.Chan:
		result.variable = false
	case kind == reflect.Interface:
	case kind == reflect.Map:
		result.key, result.element = s.shapeOf(t.Key()), s.shapeOf(t.Elem())
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array:
		result.element = s.shapeOf(t.Elem())
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if part := s.shapeOf(t.Field(i).Type); part.variable || optional(t.Field(i)) {
				result.fields = append(result.fields, field{i, part, optional(t.Field(i))})
			} else {
				result.words += part.words
			}
		}
		result.variable = len(result.fields) > 0
	default:
		result.words, result.variable = 1, false
	}
	return result
}

// optional reports whether a field is left out of a message while it is zero.
func optional(f reflect.StructField) bool { return f.Tag.Get("json") == ",omitempty" }
