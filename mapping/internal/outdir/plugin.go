package outdir

import (
	"errors"
	"fmt"
	"io/fs"

	argov1 "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/argobridge/argobridge/internal/object/jsontree"
)

// The files of a conversion to the plugin.
const (
	Plugin     = "plugin"
	PluginFile = Plugin + "/plugin.yaml"
	// PluginRecordFile has all Applications with their records, since none but the root has a file of its own.
	PluginRecordFile = Plugin + "/cutover.record"
)

// PluginRecord is the content of [PluginRecordFile].
type PluginRecord struct {
	Format int          `json:"format"`
	Moves  []PluginMove `json:"moves"`
}

// PluginMove is one Application on the plugin.
type PluginMove struct {
	Application *argov1.Application `json:"application"`
	Record      *Record             `json:"record"`
}

// ReadPluginRecord returns the zero record if a directory is not one of a conversion to the plugin.
func ReadPluginRecord(files fs.FS) (record PluginRecord, err error) {
	switch err := ReadYAML(files, PluginRecordFile, &record); {
	case errors.Is(err, fs.ErrNotExist):
		return record, nil
	case err != nil:
		return PluginRecord{}, err
	case record.Format != Format:
		return PluginRecord{}, fmt.Errorf("%s has the format %d, which this argobridge does not know", PluginRecordFile, record.Format)
	}
	for i, move := range record.Moves {
		if move.Application == nil || move.Record == nil {
			return PluginRecord{}, fmt.Errorf("the move %d in %s lacks its application or its record", i, PluginRecordFile)
		}
	}
	return record, nil
}

// Marshal returns the file's content without its stamp. Each move is one line, since nobody reads or edits them.
func (r PluginRecord) Marshal() []byte {
	content := fmt.Appendf(nil, "format: %d\nmoves:\n", r.Format)
	for _, move := range r.Moves {
		content = fmt.Appendf(content, "- %s\n", jsontree.Canonical(move))
	}
	return content
}

func (f Folder) entriesOnPlugin() (entries []Entry, err error) {
	record, err := ReadPluginRecord(f.Root.FS())
	for i := 0; err == nil && i < len(record.Moves); i++ {
		move := record.Moves[i]
		entries = append(entries, Entry{Object: move.Record.Object(), Application: move.Application, Record: move.Record})
	}
	return entries, err
}

// finishOnPlugin gives the powers only to the root's file. Each other Application gets them from its parent.
func (f Folder) finishOnPlugin(finished *Record, powers Powers) error {
	if finished.RenderedBy == "" {
		if err := f.givePowers(RootFile, powers); err != nil {
			return err
		}
	}
	record, err := ReadPluginRecord(f.Root.FS())
	if err != nil {
		return err
	}
	for _, move := range record.Moves {
		move.Record.Finished = move.Record.Finished || move.Record.Object() == finished.Object()
	}
	return Replace(f.Root, PluginRecordFile, Stamped(PluginRecordFile, record.Marshal()))
}
