// Package e2e has only tests, behind the build tag e2e. They run the example
// programs against a real API server and a real Argo CD; start them with internal/e2e/run.
package e2e
