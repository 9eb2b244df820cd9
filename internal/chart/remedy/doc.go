// Package remedy searches a chart's values for the settings that keep secrets out of its manifests.
// An ignore rule only hides a generated password; a chart that reads an existing Secret has none to hide.
//
// [Find] is for the fields that a chart generates, and [ByName] for the values that came from a Secret.
// Both run the same search, which uses these terms:
//
//   - An unwanted field is one that changes when the secret input does: the random values and
//     the clock for Find, and one value of the chart for ByName.
//   - A move is a setting, or a few that work only together. Moves are guessed from the names of
//     the values (moves.go): those that seem to take a Secret's name, and switches such as cert-manager's.
//   - A trial renders the chart with some settings, and lists the unwanted fields that are left (trial.go).
//   - A supplied Secret is one that the chart refers to and does not render. The user or cert-manager makes it.
//
// The search (search.go) keeps each move that leaves fewer unwanted fields and does no harm, and
// then drops the settings that turn out to be needless. Switching a component or its authentication off
// would remove fields too, so a trial is held against the first render (harm.go): all objects and
// containers must stay, and whatever read an unwanted field must now read a supplied Secret.
//
// The guesses only decide what is tried, and what is returned was proved by rendering. The search is
// greedy, so a setting with an unusual name can be missed. The keys of a Secret that is mounted as a
// whole are inferred, since no manifest lists them. No result or error holds a value of the chart.
package remedy
