package formula

import (
	"math"
	"math/big"
	"testing"
)

func TestArithmeticSaturates(t *testing.T) {
	counts := []int64{0, 1, 2, 3, 1 << 31, 1 << 32, 1<<62 - 1, 1 << 62, math.MaxInt64 - 1, math.MaxInt64}
	saturate := func(exact *big.Int) int64 {
		if !exact.IsInt64() {
			return math.MaxInt64
		}
		return exact.Int64()
	}
	for _, a := range counts {
		for _, b := range counts {
			x, y := big.NewInt(a), big.NewInt(b)
			if got, want := Sum(a, b), saturate(new(big.Int).Add(x, y)); got != want {
				t.Errorf("%d + %d = %d, want %d", a, b, got, want)
			}
			if got, want := Product(a, b), saturate(new(big.Int).Mul(x, y)); got != want {
				t.Errorf("%d × %d = %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestLogarithms(t *testing.T) {
	for n := int64(1); n <= 1025; n++ {
		if floor := Pow2(FloorLog(n)); floor > n || 2*floor <= n {
			t.Errorf("⌊log %d⌋ = %d", n, FloorLog(n))
		}
		if ceil := Pow2(CeilLog(n)); ceil < n || ceil >= 2*n {
			t.Errorf("⌈log %d⌉ = %d", n, CeilLog(n))
		}
	}
}
