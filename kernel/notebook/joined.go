package notebook

import "strings"

// Joined returns what [Notebook.JSON] encodes, in the form of Jupyter's contents API: each text is one string, not a list of lines.
func (nb *Notebook) Joined() map[string]any {
	top := nb.stored()
	joinLines(top)
	return top
}

// joinLines goes through the objects and lists that stored has made. What it has passed on from the file is of other types.
func joinLines(o object) {
	for key, value := range o {
		switch value := value.(type) {
		case []string:
			if key != "traceback" {
				o[key] = strings.Join(value, "")
			}
		case object:
			joinLines(value)
		case []object:
			for _, item := range value {
				joinLines(item)
			}
		}
	}
}
