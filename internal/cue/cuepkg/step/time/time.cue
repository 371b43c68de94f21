package time

// Timestamps are Unix seconds. A layout is one of Go's; the empty one means RFC 3339.

#DateToTimestamp: {
	#provider: "time"
	#do:       "timestamp"
	$params: {
		date:   string
		layout: *"" | string
	}
	$returns?: timestamp: int64
	...
}

// TimestampToDate gives the date in UTC.
#TimestampToDate: {
	#provider: "time"
	#do:       "date"
	$params: {
		timestamp: int64
		layout:    *"" | string
	}
	$returns?: date: string
	...
}
