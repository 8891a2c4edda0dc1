package runner

import (
	"testing"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
)

func TestAdviceAboutTheMachineIsNotCompared(t *testing.T) {
	const advice = "This code is interpreted, and compiled it would be about a hundred times faster. But there is no go command.\n"
	warned := func(text string) []*notebook.Output {
		return []*notebook.Output{{Type: notebook.Stream, Name: worker.Stderr, Text: text}}
	}
	if len(differences(nil, warned(advice), false)) > 0 || len(differences(warned("a"+advice+"b"), warned("ab"), false)) > 0 {
		t.Error("the advice counts as a difference")
	}
	if len(differences(nil, warned(advice+"a"), false)) == 0 {
		t.Error("the advice hides what follows it")
	}
}
