package naming_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argobridge/argobridge/identifier"
	"github.com/argobridge/argobridge/internal/testkit"
	"github.com/argobridge/argobridge/naming"
)

func TestSpellingsOfOneRepository(t *testing.T) {
	for canonical, spellings := range map[string]string{
		"git.example.com/team/my-repo": `https://git.example.com/team/my-repo.git HTTPS://Git.Example.com:443/Team//my-repo/ git@git.example.com:team/my-repo.git
			ssh://git@git.example.com:22/team/my-repo https://me:p/a?s@s@git.example.com/team/my-repo?token=x git.example.com:team/my-repo
			https://git.example.com/team/my-repo.git?token=a@b https://git.example.com/team/my-repo.git@v1`,
		"git.example.com/42/repo":  "git@git.example.com:42/repo",
		"r.example.com:5000/c/web": "oci://r.example.com:5000/c/web r.example.com:5000/c/web oci://r.example.com:5000/c/web@sha256:00",
		"charts.example.com":       "https://charts.example.com/ https://token@charts.example.com",
		"example.com/@scope/x":     "https://example.com/@scope/x",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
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
	testkit.Equal(t, "names", []string{"a.b", long[:54] + "-ffe054fe", "ns-web", "a-b-c-4e84717d", "web-eu", "shop-web"}, []string{
		naming.Application("a.b"), naming.Application(long), naming.QualifiedApplication("ns", "web"), naming.UniqueApplication("a-b", "c"),
		naming.ManagedApplication("web", "eu"), naming.Release("web", "shop", ""),
	})
}

// FuzzNames checks that every name is valid where it is used, and that a password never reaches one.
func FuzzNames(f *testing.F) {
	f.Add("https://example.com/a.git", "p@ss/word")
	f.Add("", "")
	f.Add(strings.Repeat("É.", 90), "-")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, name := range []string{naming.Application(a), naming.UniqueApplication(a, b), naming.ManagedApplication(a, b), naming.Project(a, b)} {
			testkit.Equal(t, name, nil, append(validation.IsDNS1123Subdomain(name), validation.IsValidLabelValue(name)...))
			testkit.Equal(t, "fitted again", name, naming.Application(name))
		}
		name := naming.Repository(a)
		if identifier.Validate(name) != nil || !naming.MatchesRepository(name, a) || !regexp.MustCompile(`_[a-z]{8}$`).MatchString(name) {
			t.Errorf("%q is no name for %q", name, a)
		}
		private := url.URL{Scheme: "https", User: url.UserPassword(a, b), Host: "example.com"}
		testkit.Equal(t, "with credentials", naming.Repository("example.com"), naming.Repository(private.String()))
	})
}
