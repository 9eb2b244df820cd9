package rule

import "github.com/argobridge/argobridge/mapping/finding"

// Mode is how Argo CD applies an Application's objects, and how it compares them. The form of the rules depends on it.
type Mode struct {
	// ServerSideApply is the sync option of that name.
	ServerSideApply bool
	// ServerSideDiff is set if Argo CD compares by a dry run on the API server. Live-only rules need that.
	ServerSideDiff bool
}

// Previous is what is known of the Application that a render upgrades. It shows which generated fields are new.
type Previous struct {
	Rules Set
	// SameSource is set if the Application already names this chart with these values, so that its rules were made for them.
	SameSource bool
	// Unwritten are findings about the fields that an earlier upgrade has left to be written.
	// Only their Code, Object and Field count.
	Unwritten []finding.Finding
	// NowWritten is set if the user says that those fields are live by now.
	NowWritten bool
	// IsInUse is set if the Application has been synced or syncs by itself, so that its owner has accepted its rules.
	IsInUse bool
	// Objects are those in the Application's status. It is nil if they are not known.
	Objects []ID
}
