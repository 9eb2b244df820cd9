package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/argobridge/argobridge/health"
	"github.com/argobridge/argobridge/internal/cli"
)

const barWidth = 40

func (r report) writeTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tNAMESPACE\tNAME\tHEALTH\tSYNC\tOWNER\tMESSAGE")
	for _, row := range r.Objects {
		if row.Check == health.CheckNone {
			row.Status, row.Message = "(no check)", ""
		}
		cells := []string{row.Kind, row.Namespace, row.Name, string(row.Status), row.Sync, row.Owner, row.Message}
		for i, cell := range cells {
			cells[i] = cmp.Or(cli.Printable(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	fmt.Fprintln(table)
	bar := func(name string, count int) {
		// Rounding up keeps one object among thousands visible.
		length := (count*barWidth + r.Summary.Total - 1) / max(r.Summary.Total, 1)
		fmt.Fprintln(table, strings.TrimRight(fmt.Sprintf("%-11s %5d %s", name, count, strings.Repeat("█", max(length, 0))), " "))
	}
	for _, status := range health.Statuses() {
		bar(string(status), r.Summary.Health[status])
	}
	bar("(no check)", r.Summary.Unchecked)
	return table.Flush()
}
