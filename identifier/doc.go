// Package identifier checks and makes Harness identifiers, and the label values,
// scoped references and secret expressions that hold them. It uses only the standard library.
//
// An identifier names an entity in Harness, such as a project or a service. It starts with an
// ASCII letter or _, goes on with letters, digits, _ and $, has at most 128 characters, and is
// not a reserved word. So the dash that most Kubernetes names have is not allowed. [Validate]
// checks this, and its [Error] says which [Rule] is broken and where.
//
// Harness links an Application to a service and an environment by the labels [ServiceLabel]
// and [EnvironmentLabel]. Their values have to be Kubernetes label values too, and a bad one
// fails without a message. Start with [CheckLabels] for a set of labels, or [ValidateLabelValue]
// for one value. [Suggest] makes a valid value from any text, and [SuggestAll] keeps
// different strings different.
//
// A [Ref] is an identifier with its [Scope], as in "org.db". Without a prefix, the scope is the
// project. A secret expression, <+secrets.getValue("org.db")>, holds one, and
// [FindSecretExpressions] says of each in a string why it will not resolve.
//
// The rules come from Harness's documentation and validator, not from a live Harness. Its
// lists of reserved words disagree, so every word on any of them is refused.
// docs/harness.md says what else is inferred.
package identifier
