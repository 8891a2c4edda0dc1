// Package bench times functions across input sizes and numbers of workers.
package bench
