package check

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/mapping/appcheck"
	"github.com/argobridge/argobridge/mapping/finding"
)

// withOwners returns the findings for the table, where one about a rendered object has to show its Application.
func withOwners(report *appcheck.Report) []finding.Finding {
	all := slices.Clone(report.Findings)
	for _, application := range report.Applications {
		for _, f := range application.Findings {
			if f.Object.Name != application.Name || !strings.HasPrefix(f.Object.Kind, "Application") {
				f.File, f.Line = f.Location()+", for "+application.Name, 0
			}
			all = append(all, f)
		}
	}
	return all
}

// shown returns the findings for a code review, where each needs a file that the repository has.
func (c *config) shown(report *appcheck.Report) []finding.Finding {
	var shown []finding.Finding
	for _, f := range report.AllFindings() {
		if f.Severity == finding.Info && !c.output.Verbose {
			continue
		}
		if f.Object.Kind == "File" {
			f.File = cmp.Or(f.File, f.Object.Name)
		}
		f.File, f.Line = fromWorkingFolder(f.File), max(f.Line, 1)
		shown = append(shown, f)
	}
	return shown
}

func fromWorkingFolder(name string) string {
	here, _ := os.Getwd() // Without it, the name stays.
	if relative, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	return filepath.ToSlash(filepath.Clean(name))
}

func textOf(f finding.Finding) string {
	return strings.TrimSpace(f.Object.String()+" "+f.Field) + ": " + f.Message
}

// These keep a text from ending a workflow command, or from starting another.
var (
	messageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeAnnotations writes the commands that GitHub Actions shows beside the lines of a pull request.
func writeAnnotations(out io.Writer, findings []finding.Finding) error {
	levels := map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Info: "notice"}
	for _, f := range findings {
		_, err := fmt.Fprintf(out, "::%s file=%s,line=%d,title=%s::%s\n",
			levels[f.Severity], propertyEscaper.Replace(f.File), f.Line, f.Code, messageEscaper.Replace(textOf(f)))
		if err != nil {
			return err
		}
	}
	return nil
}

type fields = map[string]any

// sarifOf returns a log in the Static Analysis Results Interchange Format, version 2.1.0.
func sarifOf(findings []finding.Finding) fields {
	levels := map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Info: "note"}
	var codes []string
	rules, results := []fields{}, []fields{}
	for _, f := range findings {
		if !slices.Contains(codes, f.Code) {
			codes = append(codes, f.Code)
			rules = append(rules, fields{"id": f.Code, "shortDescription": fields{"text": f.Code}})
		}
		location := fields{
			"artifactLocation": fields{"uri": (&url.URL{Path: f.File}).String()},
			"region":           fields{"startLine": f.Line},
		}
		results = append(results, fields{
			"ruleId":    f.Code,
			"level":     levels[f.Severity],
			"message":   fields{"text": textOf(f)},
			"locations": []fields{{"physicalLocation": location}},
		})
	}
	run := fields{"tool": fields{"driver": fields{"name": "argobridge", "rules": rules}}, "results": results}
	return fields{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []fields{run}}
}
