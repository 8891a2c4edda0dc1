package notebook

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/kernel"
)

// A schema has the keys of metadata that nbformat restricts. The function for a key returns
// the valid value that stands for what a script says, or nil if there is none.
type schema map[string]func(any) any

// conform makes metadata from a script valid. A value that cannot be made so is kept as "invalid_KEY".
func conform(metadata map[string]any, s schema) {
	for key, convert := range s {
		written := metadata[key]
		delete(metadata, key)
		if written == nil {
			continue
		}
		if valid := convert(written); valid != nil {
			metadata[key] = valid
		} else {
			metadata["invalid_"+key] = written
		}
	}
}

var (
	notebookSchema = schema{
		"title": toText, "authors": toAuthors, "kernelspec": toKernelspec, "language_info": toLanguageInfo,
		"orig_nbformat": toVersion,
	}
	markdownSchema = schema{"tags": toTags, "name": toName, "jupyter": only[map[string]any]}
	rawSchema      = markdownSchema.with(schema{"format": toText})
	codeSchema     = markdownSchema.with(schema{"collapsed": only[bool], "scrolled": toScrolled, "execution": toTimes})
)

func (s schema) with(more schema) schema {
	maps.Copy(more, s)
	return more
}

func cellSchema(cellType string) schema {
	switch cellType {
	case Code:
		return codeSchema
	case Raw:
		return rawSchema
	}
	return markdownSchema
}

func only[T any](v any) any {
	if _, ok := v.(T); ok {
		return v
	}
	return nil
}

// spell returns a string as it is, and any other value as JSON.
func spell(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	text, _ := json.Marshal(v) // The readers have refused what JSON cannot hold.
	return string(text)
}

func toText(v any) any { return spell(v) }

func toName(v any) any {
	if name := spell(v); name != "" && !strings.Contains(name, "\n") {
		return name
	}
	return nil
}

func toVersion(v any) any {
	if version, ok := v.(int); ok && version >= 1 {
		return v
	}
	return nil
}

func toScrolled(v any) any {
	if v == "auto" {
		return v
	}
	return only[bool](v)
}

func toTimes(v any) any {
	for _, stamp := range asObject(v) {
		if only[string](stamp) == nil {
			return nil
		}
	}
	return only[map[string]any](v)
}

// toTags returns tags that are text, have no commas, and are not repeated.
func toTags(v any) any {
	written, _ := listOf(v)
	tags := []any{}
	for _, item := range written {
		parts := strings.Split(spell(item), ",")
		for _, tag := range parts {
			if len(parts) > 1 {
				tag = strings.TrimSpace(tag)
			}
			if tag != "" && !slices.Contains(tags, any(tag)) {
				tags = append(tags, tag)
			}
		}
	}
	return tags
}

// toAuthors makes a list of a single author.
func toAuthors(v any) any {
	if list, ok := listOf(v); ok {
		return list
	}
	return []any{withName(v)}
}

// withName returns an object as it is, and takes any other value for the name of one.
func withName(v any) map[string]any {
	if fields := asObject(v); fields != nil {
		return fields
	}
	return map[string]any{"name": spell(v)}
}

func toKernelspec(v any) any {
	spec := withName(v)
	conform(spec, schema{"name": toText, "display_name": toText})
	name := cmp.Or(object(spec).text("name"), kernel.Name)
	shown := name
	if name == kernel.Name {
		shown = kernel.DisplayName
	}
	spec["name"], spec["display_name"] = name, cmp.Or(object(spec).text("display_name"), shown)
	return spec
}

func toLanguageInfo(v any) any {
	info := withName(v)
	conform(info, schema{
		"name": toText, "file_extension": toText, "mimetype": toText, "pygments_lexer": toText,
		"codemirror_mode": func(mode any) any { return cmp.Or(only[string](mode), only[map[string]any](mode)) },
	})
	info["name"] = cmp.Or(object(info).text("name"), "go")
	return info
}

// areAttachments reports whether v holds a MIME bundle for each name.
func areAttachments(v any) bool {
	for _, forms := range asObject(v) {
		bundle := asObject(forms)
		if bundle == nil {
			return false
		}
		for mime := range bundle {
			if !kernel.IsJSON(mime) && bundle.strings(mime) == nil {
				return false
			}
		}
	}
	return asObject(v) != nil
}
