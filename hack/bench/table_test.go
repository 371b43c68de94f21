package main

import "testing"

func TestAFigureIsTheMedianWithItsRange(t *testing.T) {
	for name, tc := range map[string]struct {
		figure figure
		want   string
	}{
		"no sample is an empty cell":        {figure{}, ""},
		"one run has no range":              {measured(0.0123, duration), "12.3 ms"},
		"equal runs have none either":       {figure{[]float64{17, 17, 17}, number}, "17.0"},
		"the unit is given once in a range": {figure{[]float64{0.03, 0.01, 0.011}, duration}, "11.0 ms (10.0–30.0 ms)"},
		"two units are both given":          {figure{[]float64{0.9, 1.5, 1.1}, duration}, "1.10 s (900 ms–1.50 s)"},
		"an even number of runs":            {figure{[]float64{1, 2, 4, 9}, number}, "3.00 (1.00–9.00)"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := tc.figure.String(); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestRunsAreMergedByTheNamesOfTheirRows(t *testing.T) {
	first, second := table{title: "Cost", columns: []string{"Measure", "Ours", "Theirs"}}, table{title: "Cost"}
	first.add("CPU", measured(1, number), figure{})
	second.add("Memory", measured(2048, size), figure{})
	second.add("CPU", measured(3, number), measured(5, number))

	const want = "Cost\n\n| Measure | Ours | Theirs |\n|---|---|---|\n| CPU | 2.00 (1.00–3.00) | 5.00 |\n| Memory | 2.00 KiB |  |\n"
	if got := mergeRun(mergeRun(nil, []table{first}), []table{second}); len(got) != 1 || got[0].String() != want {
		t.Errorf("got %v, want:\n%s", got, want)
	}
}
