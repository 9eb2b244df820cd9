// Package redact takes passwords and tokens out of strings that are shown or stored.
package redact

import "regexp"

// userinfo matches the credentials in a URL. SSH is left out, where the user's name is no secret.
var userinfo = regexp.MustCompile(`(?i)\b((?:https?|oci)://)([^/\s]+)@`)

// Login returns the "user:password" or the token in a string's first URL that has one, or "".
func Login(text string) string {
	if match := userinfo.FindStringSubmatch(text); match != nil {
		return match[2]
	}
	return ""
}

// URLs returns a string with the credentials taken out of each URL in it.
func URLs(text string) string { return userinfo.ReplaceAllString(text, "$1") }
