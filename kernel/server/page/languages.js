// What an editor knows of each type of cell: its colours, its indentation and its brackets.
import { goLanguage } from "@codemirror/lang-go";
import { markdown, markdownLanguage } from "@codemirror/lang-markdown";
import { bracketMatching, indentService, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Decoration, EditorView, lineNumbers, MatchDecorator, ViewPlugin } from "@codemirror/view";
import { highlightCode, styleTags, tagHighlighter, tags } from "@lezer/highlight";
import { el } from "./dom.js";
import { goTyping } from "./typing.js";

// The grammar itself marks only the calls of plain names.
const selectedCalls = styleTags({ "CallExpr/SelectorExpr/FieldName": tags.function(tags.propertyName) });
const go = goLanguage.configure({ props: [selectedCalls] });

// The server gives the Go in formatted Markdown the same classes.
const highlighter = tagHighlighter([
  { tag: tags.keyword, class: "go-keyword" },
  { tag: [tags.string, tags.character, tags.monospace], class: "go-string" },
  { tag: [tags.number, tags.bool, tags.null, tags.typeName], class: "go-constant" },
  { tag: [tags.comment, tags.processingInstruction, tags.url], class: "go-comment" },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.function(tags.definition(tags.variableName)),
      tags.heading,
    ],
    class: "go-call",
  },
]);
const colours = syntaxHighlighting(highlighter);

// Lines such as "%time" and "!ls" are not Go.
const magics = new MatchDecorator({ regexp: /^[%!]+[a-zA-Z].*/g, decoration: Decoration.mark({ class: "go-magic" }) });

const magicColours = ViewPlugin.define((view) => ({
  marks: magics.createDeco(view),
  update(update) { this.marks = magics.updateDeco(update, this.marks); },
}), { provide: (plugin) => EditorView.outerDecorations.of((view) => view.plugin(plugin)?.marks ?? Decoration.none) });

/** @param {string} name the word after the backticks that open a block of code */
const fenced = (name) => name === "go" ? go : null;

/** @type {Record<CellType, import("@codemirror/state").Extension>} */
export const languages = {
  code: [go, colours, magicColours, lineNumbers(), bracketMatching(), goTyping],
  markdown: [
    // The rest of the mode would put in the markers of lists and closing tags, which the user then types again.
    markdown({ base: markdownLanguage, codeLanguages: fenced }).language,
    // A new line is indented like the one above.
    indentService.of(() => null),
    colours,
    indentUnit.of("    "),
  ],
  raw: [],
};

/**
 * Gives an element for each line of Go, with its number and its colours.
 * @param {string} text
 */
export function colouredLines(text) {
  /** @type {HTMLElement[]} */
  const lines = [];
  const addLine = () => lines.push(el("div", {}, el("span.number", {}, String(lines.length + 1))));
  /** @type {(piece: string, className: string) => void} */
  const addPiece = (piece, className) => lines.at(-1)?.append(el("span", { className }, piece));
  addLine();
  highlightCode(text, go.parser.parse(text), highlighter, addPiece, addLine);
  return lines;
}
