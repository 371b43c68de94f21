package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// fleetTables takes the results in the order of o.members.
func fleetTables(o options, count int, all []*fleetResults) []table {
	smallest, largest, members := all[0], all[len(all)-1], slices.Max(o.members)
	growth := table{title: fmt.Sprintf("%d Applications, each on every member", count), columns: []string{"Measure"}}
	for _, members := range o.members {
		growth.columns = append(growth.columns, fmt.Sprintf("%d members", members))
	}
	growth.columns = append(growth.columns, fmt.Sprintf("%d over %d", members, o.members[0]))
	add := func(name string, format func(float64) string, value func(*fleetResults) float64) {
		var figures []figure
		for _, got := range all {
			figures = append(figures, measured(value(got), format))
		}
		growth.add(name, append(figures, measured(value(largest)/value(smallest), number))...)
	}
	for _, release := range []struct {
		name string
		cost func(*fleetResults) fleetCost
	}{
		{"Create", func(r *fleetResults) fleetCost { return r.create }},
		{"Update", func(r *fleetResults) fleetCost { return r.update }},
	} {
		add(release.name+": CPU per placement", duration, func(r *fleetResults) float64 { return release.cost(r).cpu.Seconds() })
		add(release.name+": requests per placement", number, func(r *fleetResults) float64 { return release.cost(r).requests })
	}
	add("The members' own CPU per placement, in an update", duration, func(r *fleetResults) float64 { return r.update.membersCPU.Seconds() })
	add("Peak memory", size, func(r *fleetResults) float64 { return float64(r.peakBytes) })
	add("The largest tracker", size, func(r *fleetResults) float64 { return float64(r.largest.tracker) })
	add("The largest Application, with its status", size, func(r *fleetResults) float64 { return float64(r.largest.application) })

	dead := members / deadOneIn
	outage := table{title: fmt.Sprintf("With %d members", members), columns: []string{"Measure", "Mizzen"}}
	outage.add("Memory of an idle member", measured(float64(largest.idleMemberBytes), size))
	outage.add("An update, until healthy on all", measured(largest.update.took.Seconds(), duration))
	outage.add(fmt.Sprintf("With %d dead, until healthy on the others", dead), measured(largest.outage.took.Seconds(), duration))
	outage.add(fmt.Sprintf("With %d dead, CPU per placement on the others", dead), measured(largest.outage.cpu.Seconds(), duration))
	return []table{growth, outage}
}

func describeRequests(requests requestCounts, applications int) string {
	var text strings.Builder
	text.WriteString("; for each Application:")
	for _, kind := range slices.Sorted(maps.Keys(requests.byKind)) {
		if count := requests.byKind[kind]; count > 0 {
			fmt.Fprintf(&text, "\n%16.2f %s", float64(count)/float64(applications), kind)
		}
	}
	return text.String()
}
