package options

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// require returns an error that names the flag, its value and what to use instead, unless ok.
func require(ok bool, flag string, value any, use string) error {
	if ok {
		return nil
	}
	if text, isText := value.(string); isText {
		value = strconv.Quote(text)
	}
	return fmt.Errorf("--%s is %v; use %s", flag, value, use)
}

type number interface {
	int | int64 | float64 | time.Duration
}

func positive[T number](flag string, value T) error {
	return require(value > 0, flag, value, "more than 0")
}

func notNegative[T number](flag string, value T) error {
	return require(value >= 0, flag, value, "0 or more")
}

func oneOf(flag, value string, choices ...string) error {
	return require(slices.Contains(choices, value), flag, value, "one of "+strings.Join(choices, ", "))
}

func isDNSLabel(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func namespace(flag, value string) error {
	return require(isDNSLabel(value), flag, value, "the name of a namespace")
}

// namespacedName takes an empty value too.
func namespacedName(flag, value string) error {
	namespace, name, _ := strings.Cut(value, "/")
	return require(value == "" || isDNSLabel(namespace) && len(validation.IsDNS1123Subdomain(name)) == 0, flag, value, "NAMESPACE/NAME")
}

func listenAddress(flag, value string) error {
	_, port, err := net.SplitHostPort(value)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return require(err == nil || value == "" || value == "0", flag, value, "HOST:PORT or :PORT, or 0 to turn it off")
}
