// Package spec installs the kernelspec by which Jupyter finds gophernb.
package spec

import (
	"errors"
	"io"
)

// Install writes the kernelspec under prefix, or for the user if prefix is empty, and tells log what it does.
func Install(prefix string, log io.Writer) error { return errors.ErrUnsupported }

// Uninstall removes what [Install] wrote.
func Uninstall(prefix string, log io.Writer) error { return errors.ErrUnsupported }
