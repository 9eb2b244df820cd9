// Package dockerconfig finds a registry's credentials in a docker config.json.
//
// It reads only the credentials that are in the config itself. A credential
// helper is a program, and the library starts none.
package dockerconfig
