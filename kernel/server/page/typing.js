// What keys do to the text of an editor: indentation, brackets and comments.

const closers = { "(": ")", "[": "]", "{": "}", '"': '"', "`": "`" };

// changeLines replaces the lines that the selection touches with what change makes of them.
function changeLines(editor, change) {
  const { start, end, text } = editor;
  const from = editor.lineStart(start), to = editor.lineEnd(end > start && text[end - 1] === "\n" ? end - 1 : end);
  const changed = change(text.slice(from, to).split("\n")).join("\n"), growth = changed.length - (to - from);
  editor.replace(from, to, changed);
  if (start === end) editor.select(Math.max(from, start + growth));
  else editor.select(from, from + changed.length);
}

const unit = (editor) => editor.type === "code" ? "\t" : "    ";

export function indent(editor) {
  if (editor.start === editor.end) editor.replace(editor.start, editor.end, unit(editor));
  else changeLines(editor, (lines) => lines.map((line) => line && unit(editor) + line));
}

export const dedent = (editor) => changeLines(editor, (lines) => lines.map((line) => line.replace(/^(\t| {1,4})/, "")));

export function toggleComment(editor) {
  if (editor.type !== "code") return;
  changeLines(editor, (lines) => {
    const filled = lines.filter((line) => line.trim());
    if (!filled.length) return lines.map((line) => `${line}// `);
    if (filled.every((line) => /^\s*\/\//.test(line))) return lines.map((line) => line.replace(/\/\/ ?/, ""));
    const margin = Math.min(...filled.map((line) => line.search(/\S/)));
    return lines.map((line) => line.trim() ? `${line.slice(0, margin)}// ${line.slice(margin)}` : line);
  });
}

function newLine(editor, before, next) {
  const { start, end } = editor, [margin] = before.match(/^[\t ]*/), last = before.trimEnd().at(-1);
  const opens = editor.inCode(start) && /[{([:]/.test(last ?? "");
  const inner = `\n${margin}${opens ? "\t" : ""}`, from = before === margin ? start - margin.length : start; // A blank line keeps no indentation.
  editor.replace(from, end, opens && next && closers[last] === next ? `${inner}\n${margin}` : inner);
  editor.select(from + inner.length);
  editor.revealCaret();
}

// blockMargin gives the indentation of the line that opens the block around offset.
function blockMargin(editor, offset) {
  const { text } = editor;
  for (let depth = 0; offset-- > 0;) {
    if (!"{}".includes(text[offset]) || !editor.inCode(offset)) continue;
    if ((depth += text[offset] === "}" ? 1 : -1) < 0) return text.slice(editor.lineStart(offset), offset).match(/^[\t ]*/)[0];
  }
  return null;
}

// type handles a key that is more than its character, and tells whether it was one.
export function type(editor, key) {
  const { start, end, text } = editor, from = editor.lineStart(start), before = text.slice(from, start), next = text[end] ?? "";
  if (editor.input.readOnly) return false;
  if (key === "Enter") {
    newLine(editor, before, next);
  } else if (key === "Home" && start === end && editor.onSameRow(from)) {
    const first = from + text.slice(from).search(/[^\t ]|$/);
    editor.select(start === first ? from : first);
  } else if (editor.type !== "code") {
    return false;
  } else if (start === end && key === next && (")]}".includes(key) ? editor.inCode(start) : '"`'.includes(key) && !editor.inCode(start) && before.at(-1) !== "\\")) {
    editor.select(start + 1);
  } else if (key === "Backspace" && start === end && next && closers[before.at(-1)] === next && editor.inCode(start - 1)) {
    editor.replace(start - 1, end + 1, "");
  } else if (Object.hasOwn(closers, key) && editor.inCode(start) && (start < end || /^[\s)\]},;:]?$/.test(next))) {
    editor.replace(start, end, key + text.slice(start, end) + closers[key]);
    editor.select(start + 1, end + 1);
  } else if (key === "}" && /^\s*$/.test(before) && /^\n\s*}/.test(text.slice(end)) && text.split("{").length <= text.split("}").length) {
    // The brace on the next line was put there for the user, who has now come to it.
    editor.replace(Math.max(from - 1, 0), end, "");
    editor.select(editor.text.indexOf("}", editor.start) + 1);
  } else if (key === "}" && /^\s*$/.test(before) || key === ":" && /^\s*(case\s[^[{]*|default)$/.test(before)) {
    const margin = editor.inCode(start) ? blockMargin(editor, from) : null;
    if (margin === null) return false;
    editor.replace(from, end, margin + before.trimStart() + key);
  } else {
    return false;
  }
  return true;
}
