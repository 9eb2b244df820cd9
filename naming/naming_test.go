package naming_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/test/testkit"
	"github.com/argobridge/argobridge/naming"
)

func TestSpellingsOfOneRepository(t *testing.T) {
	for canonical, spellings := range map[string][]string{
		"git.example.com/team/my-repo": {
			"https://git.example.com/team/my-repo.git",
			"HTTPS://Git.Example.com:443/Team//my-repo/",
			"git@git.example.com:team/my-repo.git",
			"ssh://git@git.example.com:22/team/my-repo",
			"https://me:p/a?s@s@git.example.com/team/my-repo?token=x",
			"git.example.com:team/my-repo",
			"https://git.example.com/team/my-repo.git?token=a@b",
			"https://git.example.com/team/my-repo.git@v1",
		},
		"git.example.com/42/repo": {
			"git@git.example.com:42/repo",
		},
		"r.example.com:5000/c/web": {
			"oci://r.example.com:5000/c/web",
			"r.example.com:5000/c/web",
			"oci://r.example.com:5000/c/web@sha256:00",
		},
		"charts.example.com": {
			"https://charts.example.com/",
			"https://token@charts.example.com",
		},
		"example.com/@scope/x": {
			"https://example.com/@scope/x",
		},
	} {
		for _, spelling := range spellings {
			testkit.Equal(t, spelling, canonical, naming.CanonicalURL(spelling))
		}
	}
	if naming.Repository("https://a.example.com/x") == naming.Repository("https://b.example.com/x") {
		t.Error("two repositories have one name")
	}
	testkit.Equal(t, "a stem from digits", "repo2048", naming.RepositoryStem("https://example.com/2048"))
}

// TestStoredNames pins names that are written into clusters. None of them may ever change.
func TestStoredNames(t *testing.T) {
	long := strings.Repeat("a", 64)
	testkit.Equal(t, "a valid name", "a.b", naming.Application("a.b"))
	testkit.Equal(t, "a long name", long[:54]+"-ffe054fe", naming.Application(long))
	testkit.Equal(t, "a qualified name", "ns-web", naming.QualifiedApplication("ns", "web"))
	testkit.Equal(t, "a unique name", "a-b-c-4e84717d", naming.UniqueApplication("a-b", "c"))
	testkit.Equal(t, "a managed name", "web-eu", naming.ManagedApplication("web", "eu"))
	testkit.Equal(t, "a release's name", "shop-web", naming.Release("web", "shop", ""))
}

// FuzzNames checks that every name is valid where it is used, and that a password never reaches one.
func FuzzNames(f *testing.F) {
	f.Add("https://example.com/a.git", "p@ss/word")
	f.Add("", "")
	f.Add(strings.Repeat("É.", 90), "-")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, name := range []string{
			naming.Application(a),
			naming.UniqueApplication(a, b),
			naming.ManagedApplication(a, b),
			naming.Project(a, b),
		} {
			testkit.Equal(t, name+" as an object name", nil, validation.IsDNS1123Subdomain(name))
			testkit.Equal(t, name+" as a label value", nil, validation.IsValidLabelValue(name))
			testkit.Equal(t, "fitted again", name, naming.Application(name))
		}
		name := naming.Repository(a)
		testkit.Equal(t, name+" as an identifier", nil, identifier.Validate(name))
		testkit.Equal(t, name+" matches its URL", true, naming.MatchesRepository(name, a))
		testkit.Equal(t, name+" has Harness's suffix", true, regexp.MustCompile(`_[a-z]{8}$`).MatchString(name))

		private := url.URL{Scheme: "https", User: url.UserPassword(a, b), Host: "example.com"}
		testkit.Equal(t, "with credentials", naming.Repository("example.com"), naming.Repository(private.String()))
	})
}
