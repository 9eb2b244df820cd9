// Package carry renders a chart for a cluster, and carries its generated values over from the live objects.
//
// A generated field keeps its live value for as long as its stable part is unchanged. The stable part is all that the field
// holds or hashes beside chance and the clock, and a [Memory] has its digest from the last render.
//
// Any other generated field is rendered anew. For that render, each random call of the chart is given back the value that it
// has in the live objects (replay.go). So a changed configuration file still has the old password, and a new copy of a CA
// equals the old ones. If a live password cannot be found again, the render fails rather than replace it.
package carry
