// Colours Go a line at a time, so that typing redraws only the lines that it changes.
import { el } from "./dom.js";

const words = (text) => new Set(text.split(" "));
const keywords = words("break case chan const continue default defer else fallthrough for func go goto if import interface map package range return select struct switch type var");
const predeclared = words("any bool byte comparable complex64 complex128 error false float32 float64 int int8 int16 int32 int64 iota nil rune string true uint uint8 uint16 uint32 uint64 uintptr");

const token = /(?<comment>\/\/.*|\/\*.*?(?:\*\/|$))|(?<string>"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|`[^`]*`?)|(?<magic>^[%!]+[a-zA-Z].*)|(?<constant>\.?\d(?:[eEpP][+-]|[\w.])*)|(?<word>[\p{L}_][\p{L}\p{N}_]*)/gsu;

// scan splits a line into [kind, text] pairs. open is "`" or "/*" if the line starts inside one, and next says that of the following line.
export function scan(line, open = "") {
  const text = open + line, parts = [];
  let done = open.length, next = "";
  for (const { 0: match, index, groups } of text.matchAll(token)) {
    const end = index + match.length, start = Math.max(index, done);
    let kind = groups.comment ? "comment" : groups.string ? "string" : groups.magic ? "magic" : "constant";
    if (groups.word) kind = keywords.has(match) ? "keyword" : text[end] === "(" ? "call" : predeclared.has(match) ? "constant" : "";
    if (!kind) continue;
    parts.push(["", text.slice(done, start)], [kind, text.slice(start, end)]);
    done = end;
    if (/^`[^`]*$/.test(match)) next = "`";
    else if (match.startsWith("/*") && !match.slice(2).endsWith("*/")) next = "/*";
  }
  parts.push(["", text.slice(done)]);
  return { parts: parts.filter(([, text]) => text), next };
}

// scanMarkdown is scan for a Markdown cell.
export function scanMarkdown(line, open = "") {
  if (line.startsWith("```")) return { parts: [["comment", line]], next: open ? "" : "```" };
  if (open || /^#+ /.test(line)) return { parts: [[open ? "string" : "call", line]], next: open };
  return { parts: line.split(/(`[^`]+`|\$[^$]+\$)/).map((text, i) => [i % 2 ? "string" : "", text]), next: "" };
}

export const nodesOf = (parts) => parts.map(([kind, text]) => kind ? el(`span.go-${kind}`, {}, text) : text);

// highlight colours the Go in an element.
export function highlight(element) {
  let open = "";
  element.replaceChildren(...element.textContent.split(/(?<=\n)/).flatMap((line) => {
    const { parts, next } = scan(line, open);
    open = next;
    return nodesOf(parts);
  }));
}
