package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argobridge/argobridge/internal/worktree"
	"github.com/argobridge/argobridge/mapping/finding"
)

// forReview returns the causes for a code review, where each needs a path from the top of the repository.
func (c *config) forReview(causes []*cause) []*cause {
	causes = slices.DeleteFunc(causes, func(one *cause) bool { return one.Severity == finding.Info && !c.output.Verbose })
	for _, one := range causes {
		if one.Object.Kind == "File" {
			one.File = cmp.Or(one.File, one.Object.Name)
		}
		one.File, one.Line = fromTop(one.File), max(one.Line, 1)
		if one.isKnown {
			one.Severity = finding.Info
		}
	}
	return causes
}

// fromTop leaves a path outside any checkout as it is from the working directory.
func fromTop(name string) string {
	resolved := worktree.RealPath(name)
	if relative, isInside := worktree.Within(cmp.Or(worktree.Top(resolved), worktree.RealPath(".")), resolved); isInside {
		return relative
	}
	return filepath.ToSlash(filepath.Clean(name))
}

func textOf(c *cause) string {
	text := strings.TrimSpace(c.Object.String()+" "+c.Field) + ": " + c.Message
	if len(c.others) > 0 {
		text += fmt.Sprintf(" %d more Applications have this.", len(c.others))
	}
	return text
}

// These keep a string from ending a workflow command, or from starting another.
var (
	messageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeAnnotations writes the commands that GitHub Actions shows beside the lines of a pull request.
func writeAnnotations(out io.Writer, findings []*cause) error {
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
func sarifOf(causes []*cause) fields {
	levels := map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Info: "note"}
	rules, results := []fields{}, []fields{}
	plain := strings.NewReplacer("`", "").Replace
	for _, d := range finding.Descriptions() {
		if !slices.ContainsFunc(causes, func(c *cause) bool { return c.Code == d.Code }) {
			continue
		}
		help := d.Meaning + ". Remedy: " + d.Remedy + "."
		rules = append(rules, fields{
			"id": d.Code, "name": d.Code, "shortDescription": fields{"text": plain(d.Meaning)}, "fullDescription": fields{"text": plain(help)},
			"help": fields{"text": plain(help), "markdown": help},
		})
	}
	for _, c := range causes {
		location := fields{
			"artifactLocation": fields{"uri": (&url.URL{Path: c.File}).String()},
			"region":           fields{"startLine": c.Line, "endLine": c.Line, "startColumn": 1},
		}
		// With no line in it, the fingerprint lets an alert outlast edits above its place.
		fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q", []string{c.Code, c.File, c.owner, c.Object.String(), c.Field}))
		results = append(results, fields{
			"ruleId": c.Code, "level": levels[c.Severity], "message": fields{"text": textOf(c)},
			"locations":           []fields{{"physicalLocation": location}},
			"partialFingerprints": fields{"primaryLocationLineHash": fmt.Sprintf("%x:1", fingerprint[:8])},
		})
	}
	run := fields{"tool": fields{"driver": fields{"name": "argobridge", "rules": rules}}, "results": results}
	return fields{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []fields{run}}
}
