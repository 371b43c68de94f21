package testenv

import (
	"flag"
	"runtime"
	"strconv"
)

// SetParallel lets at least that many tests run at once, for a package whose tests mostly wait.
// TestMain calls it before it runs them. The flag -parallel overrides it.
func SetParallel(tests int) {
	if err := flag.Set("test.parallel", strconv.Itoa(max(tests, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err) // every test binary has this flag
	}
}
