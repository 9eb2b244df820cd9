// Package rule judges Argo CD's ignore rules: which fields of an object they cover, and what a sync keeps under them.
//
// One rule has many spellings. The pointer /data/password, the expression .data.password and the expression
// .data["password"] all ignore the same field, and a rule without a name ignores it in every Secret. So this package
// never compares rules as text. It runs them on the object, as Argo CD's normalizer does.
//
// A rule keeps a value if it removes the field from the live object. If it also removes the field from the manifest,
// it is a plain rule, under which no sync writes the field into an object that exists and lacks it. A live-only rule
// tests for metadata.uid, which a manifest does not have. It lets a sync write the field, and needs a server-side diff.
//
// Start with [Set.Covers] for one field, or with [Set.Applied] for a whole sync. Entries under
// managedFieldsManagers are not judged, since only a cluster knows which fields a manager owns.
package rule
