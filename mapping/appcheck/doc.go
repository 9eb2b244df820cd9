// Package appcheck checks Argo CD Applications that already exist, hand-written ones too, and fixes their ignore rules.
//
// Argo CD accepts many mistakes without a word. It skips an ignore rule that
// cannot work, drops a field that it does not know, and overwrites an ignored
// password unless a sync option says otherwise. [Traps] finds those from the
// objects alone: it renders nothing, and needs no cluster.
//
// [Check] does that for files, and goes on. It expands ApplicationSets, renders each Application
// as Argo CD would, and holds its rules against the fields that vary between renders. Given an
// earlier revision of the repository, it also finds the generated fields that a change adds.
// On request it writes the missing rules into the files.
//
// This package does not import Flux.
package appcheck
