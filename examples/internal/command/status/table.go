package status

import (
	"fmt"
	"io"
	"strings"

	"github.com/argobridge/argobridge/examples/internal/cli"
	"github.com/argobridge/argobridge/health"
)

const barWidth = 40

func (r report) writeTable(w io.Writer) error {
	rows := [][]string{{"KIND", "NAMESPACE", "NAME", "HEALTH", "SYNC", "OWNER", "MESSAGE"}}
	for _, row := range r.Objects {
		if row.Check == health.CheckNone {
			row.Status, row.Message = "(no check)", ""
		}
		rows = append(rows, []string{
			row.Kind, row.Namespace, row.Name, string(row.Status), row.Sync, row.Owner, row.Message,
		})
	}
	if err := cli.WriteTable(w, rows); err != nil {
		return err
	}
	fmt.Fprintln(w)
	bar := func(name string, count int) {
		// Rounding up keeps one object among thousands visible.
		length := (count*barWidth + r.Summary.Total - 1) / max(r.Summary.Total, 1)
		line := fmt.Sprintf("%-11s %5d %s", name, count, strings.Repeat("█", max(length, 0)))
		fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
	for _, status := range health.Statuses() {
		bar(string(status), r.Summary.Health[status])
	}
	bar("(no check)", r.Summary.Unchecked)
	return nil
}
