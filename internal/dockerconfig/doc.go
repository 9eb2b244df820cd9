// Package dockerconfig finds a registry's login in a docker config.json.
//
// It reads only the logins that are in the config itself. A credential
// helper is a program, and the library starts none.
package dockerconfig
