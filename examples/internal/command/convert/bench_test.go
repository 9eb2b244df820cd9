package convert

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/argobridge/argobridge/examples/internal/cli/clitest"
	"github.com/argobridge/argobridge/internal/test/testkit"
)

// BenchmarkNoRender shows how time and memory grow with the number of releases.
func BenchmarkNoRender(b *testing.B) {
	source, release, _ := strings.Cut(string(testkit.Must(os.ReadFile(examples+"/sample/releases.yaml"))), "---\n")
	for i := range 20 {
		release += fmt.Sprintf(
			"    component%d:\n      image: registry.example.com/shop:1.2.%[1]d\n      ports: [80, 443]\n", i)
	}
	for _, count := range []int{1000, 3000, 10_000} {
		var input strings.Builder
		input.WriteString(source)
		for i := range count {
			input.WriteString("---\n" + strings.Replace(release, "name: shop", fmt.Sprint("name: shop", i), 1))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _, status := clitest.Run(b, Command, input.String(), "-", "--no-render")
				testkit.Equal(b, "status", 0, status)
			}
		})
	}
}
