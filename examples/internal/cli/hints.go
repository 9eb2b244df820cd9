package cli

import (
	"slices"
	"strings"

	"github.com/argobridge/argobridge/mapping/finding"
)

// Hints name the flags that do what findings advise.
type Hints struct {
	BySetting map[finding.Setting]string
	// ByCode is for the codes that always have the same flags.
	ByCode map[string]string
}

// Add returns the findings with the hints that fit them at the end of their messages.
func (h Hints) Add(findings []finding.Finding) []finding.Finding {
	hinted := slices.Clone(findings)
	for i, f := range hinted {
		hinted[i].Message = strings.TrimSpace(strings.TrimSpace(f.Message+" "+h.BySetting[f.Setting]) + " " + h.ByCode[f.Code])
	}
	return hinted
}
