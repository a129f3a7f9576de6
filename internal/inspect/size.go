package inspect

import "reflect"

// Sizer measures values in words: one for each id, number, flag or string that
// they hold. That is the textbooks' measure, and it does not depend on the
// machine. The zero value is ready to use, by one goroutine.
type Sizer struct {
	shapes map[reflect.Type]*shape
}

// shape is what can be told from a type alone, so that most values need no walk.
type shape struct {
	words    int   // in the parts whose size is fixed
	variable bool  // whether there are other parts
	fields   []int // of a struct: which those are
}

// Words returns the size of a value.
func (s *Sizer) Words(value any) int {
	// The cap on the walk ends it even if pointers form a cycle.
	allowance := 1 << 24
	return s.words(reflect.ValueOf(value), 0, &allowance)
}

func (s *Sizer) words(v reflect.Value, depth int, allowance *int) int {
	if *allowance--; !v.IsValid() || depth > maxDepth || *allowance < 0 {
		return 0
	}
	shape := s.shapeOf(v.Type())
	total := shape.words
	if !shape.variable {
		return total
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return s.words(v.Elem(), depth+1, allowance)
	case reflect.Struct:
		for _, field := range shape.fields {
			total += s.words(v.Field(field), depth+1, allowance)
		}
	case reflect.Map:
		if key, value := s.shapeOf(v.Type().Key()), s.shapeOf(v.Type().Elem()); !key.variable && !value.variable {
			return v.Len() * (key.words + value.words)
		}
		for key, value := range v.Seq2() {
			total += s.words(key, depth+1, allowance) + s.words(value, depth+1, allowance)
		}
	default:
		if element := s.shapeOf(v.Type().Elem()); !element.variable {
			return v.Len() * element.words
		}
		for i := range v.Len() {
			total += s.words(v.Index(i), depth+1, allowance)
		}
	}
	return total
}

func (s *Sizer) shapeOf(t reflect.Type) *shape {
	if known := s.shapes[t]; known != nil {
		return known
	}
	result := &shape{}
	switch kind := t.Kind(); {
	case hidden(t), kind == reflect.Func, kind == reflect.Chan:
	case kind == reflect.Pointer, kind == reflect.Interface, kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		result.variable = true
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if field := s.shapeOf(t.Field(i).Type); field.variable {
				result.variable, result.fields = true, append(result.fields, i)
			} else {
				result.words += field.words
			}
		}
	default:
		result.words = 1
	}
	if s.shapes == nil {
		s.shapes = map[reflect.Type]*shape{}
	}
	s.shapes[t] = result
	return result
}
