package export

// Formatted returns Markdown as HTML that runs no code, with its formulas in MathML. It reads no files.
func Formatted(markdown string) string { return render(parseMarkdown(markdown)) }
