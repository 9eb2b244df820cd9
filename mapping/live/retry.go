package live

import (
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// retryOnConflict reads and writes again while another writer gets in between.
func retryOnConflict(attempt func() error) error {
	// Controllers write to an Application or a HelmRelease several times a second.
	backoff := wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}
	// The library's own result is nil for an attempt that was cancelled or timed out, as if it had succeeded.
	var last error
	_ = retry.RetryOnConflict(backoff, func() error {
		last = attempt()
		return last
	})
	return last
}
