package cueeval

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// BytesText writes a size for a LimitError.
func BytesText(n int64) string {
	if n%1024 != 0 {
		return strconv.FormatInt(n, 10) + " bytes"
	}
	return resource.NewQuantity(n, resource.BinarySI).String() + "B"
}
