package check

import "slices"

// HideAllBut takes all declarations out of the scope, except the named ones and their methods. It returns the names
// that are gone. The declarations that stay are not checked again when a later cell declares a name that they use.
func (s *Scope) HideAllBut(names []string) (hidden []string) {
	for name := range s.decls {
		isNamed := slices.Contains(names, name) || slices.Contains(names, receiverOf(name))
		if !isNamed || s.decls[name].Kind == Import {
			hidden = append(hidden, name)
			delete(s.decls, name)
		}
	}
	clear(s.dependents)
	return hidden
}
