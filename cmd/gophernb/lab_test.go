package main

import "testing"

func TestShippedLabs(t *testing.T) {
	eachFile(t, "../../notebooks/labs/*.ipynb", []string{"--check"}, func(t *testing.T, _, stdout string) {
		if stdout != "" {
			t.Errorf("it passed, but reported:\n%s", stdout)
		}
	})
}
