// Package argolimits reports a chart that package fetch could read, and Argo CD will not.
// Its Application would never render, so the user has to hear of that before Flux is gone.
//
// Argo CD has two ways into an OCI registry. A source with a chart name goes through the Helm
// program, which wants an artifact as `helm push` makes it. A source with an oci:// URL and a path,
// which is called native here and came with 3.1, goes through Argo CD's own client:
//
//	before 3.1.6  The artifact has exactly one layer.
//	from 3.1.6    It has at most ten, of which exactly one is a tar archive.
//	from 3.3      If its configuration is Helm's, only layers of Helm's type count as archives.
//
// In all versions the archive's media type has to be on the repo server's list, only an archive of Helm's
// type loses its top folder when it is unpacked, and a range fails if it ends at a tag with build metadata.
// No version can unlock an SSH key.
//
// These conditions were read from Argo CD's source up to 3.5.1 (util/oci/client.go, util/git/client.go)
// and from Helm's registry client. The repo server is taken to have its default list of media types.
package argolimits
