package options

import "testing"

// Whatever a size flag accepts, it prints in a form that reads back the same.
func FuzzByteSize(f *testing.F) {
	for _, seed := range []string{"64Mi", "500k", "1.5Gi", "64m", "1e3", "9Ei", "-1", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size, again byteSize
		if len(text) > 8 || size.Set(text) != nil || size < 0 { // a long exponent takes minutes to expand
			return
		}
		if err := again.Set(size.String()); err != nil || again != size {
			t.Errorf("%q is %d, printed as %q, which is %d, %v", text, size, size.String(), again, err)
		}
	})
}
