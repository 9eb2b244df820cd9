package identifier

import "strings"

// Scope is the level at which a Harness entity lives.
type Scope string

// The scopes.
const (
	ScopeAccount Scope = "account"
	ScopeOrg     Scope = "org"
	ScopeProject Scope = "project"
)

// hasPrefix reports whether a reference in the scope is written with the scope's name before it.
func (s Scope) hasPrefix() bool { return s == ScopeAccount || s == ScopeOrg }

// Ref refers to an entity: "account.id", "org.id", or a bare "id" in the project.
type Ref struct {
	Scope Scope
	ID    string
}

// ParseRef parses a reference. Its error is an *[Error].
func ParseRef(text string) (Ref, error) { return parseRef(text, "") }

// parseRef lets the identifier hold the characters in alsoAllowed too.
func parseRef(text, alsoAllowed string) (Ref, error) {
	ref := Ref{Scope: ScopeProject, ID: text}
	prefix, id, hasDot := strings.Cut(text, ".")
	if hasDot && Scope(prefix).hasPrefix() {
		ref = Ref{Scope: Scope(prefix), ID: id}
	}
	idStart := len(text) - len(ref.ID)
	if err := validate(text, idStart, alsoAllowed); err != nil {
		return Ref{}, err
	}
	return ref, nil
}

// String returns the reference as it is written.
func (r Ref) String() string {
	if r.Scope.hasPrefix() {
		return string(r.Scope) + "." + r.ID
	}
	return r.ID
}
