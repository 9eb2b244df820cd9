// Package fetch gets a Helm chart from a directory, an archive, a Helm repository,
// an OCI registry or Git. It runs no program and writes no chart to disk.
//
// A [Source] says where a chart is and which version is wanted. Make one [Fetcher] with
// [New], share it, and call [Fetcher.Fetch] for each source. The [Result] has the loaded
// chart with all of its subcharts, and says what the version resolved to.
//
// A Fetcher keeps its downloads in memory, apart for each set of [Credentials]. What a digest or
// a commit pins stays until the cache is full. What can move, such as an index, a tag or a branch,
// is asked for again after a while. With the zero [Options] the cache holds 256 MiB, that while
// is a minute, and one call may take two minutes.
//
// A busy server is asked again, after the pause that it names, and so is one that cuts a download
// short. One that stalls or stays busy is remembered briefly, and calls for it fail at once meanwhile.
//
// Passwords and tokens go only to the source's own host. They do not follow a redirect to
// another, nor reach a subchart or an archive that lies elsewhere, unless
// [Credentials.PassToOtherHosts] allows that for the hosts that an index names.
//
// Test an error with [errors.Is] for [ErrNotFound], [ErrUnauthorized] and [ErrLimit], which
// mean the same for every kind of source. The limits are fixed: 100 MiB for a chart, 200 MiB
// for an index, 512 MiB for a fetch from Git, 4 MiB for an OCI manifest or a page of tags, and
// 100,000 tags. An error never shows a URL's credentials or query.
//
// What is downloaded is checked against [Source.Digest] and against an OCI manifest. A digest in
// an index that does not fit sets [Result.StaleDigest]. Signatures and provenance files are not checked.
package fetch
