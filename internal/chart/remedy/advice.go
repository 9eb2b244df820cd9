package remedy

import (
	"fmt"
	"slices"
	"strings"
)

// Advice returns sentences that say what the settings achieve, and what to do before using them.
func (r *Result) Advice() []string {
	if len(r.Before) == 0 {
		return []string{"The chart generates nothing with these values."}
	}
	sentences := []string{fmt.Sprintf("Generated fields: %d now, and %d with these settings.", len(r.Before), len(r.Remaining))}
	if len(r.Settings) == 0 {
		sentences = []string{"No setting was found that makes the chart generate less."}
	}
	for _, field := range r.Remaining {
		sentences = append(sentences, fmt.Sprintf("Still generated: %s.", strings.TrimSpace(field.Object.String()+" "+field.Path)))
	}
	if r.GaveUp {
		sentences = append(sentences, "The search has reached its limit, and may have missed a setting.")
	}
	return append(sentences, r.Needs()...)
}

// Assignments returns the settings as in "auth.existingSecret: db, tls.generate: false".
func (r Remedy) Assignments() string {
	assignments := make([]string, len(r.Settings))
	for i, setting := range r.Settings {
		assignments[i] = fmt.Sprintf("%s: %v", setting.Key(), setting.Value)
	}
	return strings.Join(assignments, ", ")
}

// Needs returns sentences that say what has to be in the cluster before the settings are used.
func (r Remedy) Needs() []string {
	var sentences []string
	if r.NeedsCertManager {
		sentences = append(sentences, "The cluster needs cert-manager.")
	}
	for _, secret := range r.Secrets {
		sentences = append(sentences, secret.needs()...)
	}
	return sentences
}

func (s Secret) needs() []string {
	sentences := []string{
		fmt.Sprintf("Secret %s/%s has to exist first, with the keys: %s.", s.Namespace, s.Name, strings.Join(s.Keys, ", ")),
	}
	if s.KeysInferred {
		sentences = append(sentences, "It is read as a whole, so check these keys against the chart's manual.")
	}
	if len(s.Replaces) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("A release that runs already needs the values that are live in: %s.", strings.Join(s.Replaces, ", ")))
	}
	if slices.Contains(s.Replaces, s.Name) {
		sentences = append(sentences,
			"The chart will no longer render it, so Argo CD would prune it, and Flux would delete it.",
			"Before you change the values, annotate the live Secret with helm.sh/resource-policy=keep, "+
				"with argocd.argoproj.io/sync-options=Prune=false,Delete=false "+
				"and with argocd.argoproj.io/compare-options=IgnoreExtraneous.")
	}
	return sentences
}
