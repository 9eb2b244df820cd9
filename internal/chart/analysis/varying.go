package analysis

import (
	"slices"

	"github.com/argobridge/argobridge/internal/object/jsontree"
	"github.com/argobridge/argobridge/internal/object/manifest"
)

// Varying is a field that has another value in each render, whether or not a rule can keep it.
type Varying struct {
	Object manifest.Key
	// Field is a JSON pointer into the rendered object. Path names the same field in any revision of that object.
	Field, Path string
	Content     Content
	// Stable is a digest of what the field holds or hashes beside its generated part. It is "" if there is nothing else.
	Stable string
	// Other is the stand-in that another render has there.
	Other any
}

// Content is what a generated field is for.
type Content int

// The contents.
const (
	OtherContent Content = iota
	// Password is a random key of a Secret, or a string there that has one in it.
	Password
	// Checksum is a hash that exists to roll Pods.
	Checksum
	// Certificate is one, or its private key.
	Certificate
	// RestartMark is a random value or a time in a Pod's annotations, by which each upgrade restarts it.
	RestartMark
)

// Varying returns the fields of all objects that take part in a sync, hooks too.
func (r *Result) Varying() (all []Varying) {
	e := &r.analyzer.evidence
	for _, d := range e.differences {
		if d.kind == valueVaries {
			all = append(all, e.varyingOf(d))
		}
	}
	return all
}

func (e *evidence) varyingOf(d *difference) Varying {
	v := Varying{Object: d.object.Key, Field: d.path.pointer(), Path: d.path.jq(), Content: e.contentOf(d), Stable: e.stableDigest(d)}
	if d.isSecretKey() {
		v.Path = keyPath("data", d.path[1].key).jq()
	}
	v.Other = d.values[slices.IndexFunc(d.values, func(value any) bool { return value != d.values[0] })]
	return v
}

func (e *evidence) contentOf(d *difference) Content {
	switch {
	case e.isChecksum(d, e.contrasts(d)[0]):
		return Checksum
	case len(e.generatedIn(d).credentials.publicKeys) > 0:
		return Certificate
	case d.isSecretKey() && (!e.isSteered() || e.variesWith(d, anotherDraw)):
		return Password
	case jsontree.Within(d.path.pointer(), "/spec/template/metadata/annotations"):
		return RestartMark
	}
	return OtherContent
}
