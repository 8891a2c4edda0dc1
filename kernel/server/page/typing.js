// Indentation and brackets in Go. Code that is typed key by key, with its closing brackets and without its
// indentation, should come out as gofmt writes it. These rules read the text and not the syntax tree,
// because code that is being typed is seldom complete.
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { goLanguage } from "@codemirror/lang-go";
import { indentOnInput, indentService, indentUnit, syntaxTree } from "@codemirror/language";
import { MapMode, StateField } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";

/** @import { EditorState } from "@codemirror/state" */

// The rules read no more lines than these.
const lookBack = 1000;
const notCode = /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`[^`]*`?|\/\/.*|\/\*[^]*?(?:\*\/|(?![^]))|^[%!]+[a-z].*/gim;

/**
 * Gives the text before an offset and what is typed there, with a 0 for each string, and without comments and magics.
 * Gives null if it ends within one of those.
 * @param {EditorState} state
 * @param {number} offset
 */
function codeBefore(state, offset, typed = "") {
  const firstLine = state.doc.line(Math.max(1, state.doc.lineAt(offset).number - lookBack));
  const around = syntaxTree(state).resolveInner(firstLine.from, 0);
  const start = ["String", "BlockComment"].includes(around.name) ? around.from : firstLine.from;
  // Only an unfinished string or comment swallows the probe.
  const probe = "\0";
  const text = state.sliceDoc(start, offset) + typed + probe;
  const code = text.replace(notCode, (match) => /^["'`]/.test(match) ? "0" : "");
  return code.endsWith(probe) ? code.slice(0, -1) : null;
}

/**
 * Tells whether an offset is outside strings, comments and magics, once some text is typed there.
 * @param {EditorState} state
 * @param {number} offset
 */
export const inCode = (state, offset, typed = "") => codeBefore(state, offset, typed) !== null;

/**
 * The pairs of brackets around the caret whose second half was put in for the user. CodeMirror keeps such a list too,
 * but forgets it at the end of a line.
 * @type {StateField<{open: number, close: number}[]>}
 */
const pending = StateField.define({
  create: () => /** @type {{open: number, close: number}[]} */ ([]),
  update(pairs, transaction) {
    const { changes, newSelection } = transaction;
    const follow = (/** @type {number} */ offset) => changes.mapPos(offset, 1, MapMode.TrackAfter) ?? NaN;
    const next = pairs.map(({ open, close }) => ({ open: follow(open), close: follow(close) }));
    if (transaction.isUserEvent("input.type")) {
      changes.iterChanges((_from, _to, open, _end, text) => {
        if (["()", "[]", "{}"].includes(text.sliceString(0, 3))) next.push({ open, close: open + 1 });
      });
    }
    const { head } = newSelection.main;
    return next.filter(({ open, close }) => open < head && head <= close);
  },
});

/**
 * Types a closing bracket or quote in place of the one that was put in for the user, even if that is on a later line.
 * Within strings and comments it puts in nothing.
 */
const typeOver = EditorView.inputHandler.of((view, from, to, key) => {
  const { state } = view;
  if (from !== to || !/^[()[\]{}"'`]$/.test(key) || view.composing || state.readOnly) return false;
  if (inCode(state, from)) {
    const close = state.field(pending).at(-1)?.close;
    if (close === undefined || state.sliceDoc(from, close + 1).trimStart() !== key) return false;
    to = close + 1;
  } else if (state.sliceDoc(from, from + 1) === key && inCode(state, from, key)) {
    to = from + 1;
  }
  view.dispatch({
    changes: { from, to, insert: key },
    selection: { anchor: from + 1 },
    userEvent: "input.type",
    scrollIntoView: true,
  });
  return true;
});

/**
 * Tells whether a line ends in an operator or a dot, so that its statement goes on.
 * @param {string} line
 */
const continues = (line) => /[-+*/%&|^<>=.]\s*$/.test(line) && !/(\+\+|--|\.\.\.)\s*$/.test(line);

/**
 * Reads code, and gives the margins that the next line depends on: that of the line with the innermost open bracket,
 * if there is one, and that of the last statement's first line.
 * @param {string[]} lines
 * @param {(line: string) => number} marginOf
 */
function marginsAfter(lines, marginOf) {
  const open = [];
  let statement = 0;
  for (const [i, line] of lines.entries()) {
    let margin = marginOf(line);
    if (i === 0 || !continues(lines[i - 1])) statement = margin;
    // The block of an "if" whose condition has several lines goes by the first of them.
    const opensBlock = /\s\{\s*$/.test(line) && !/\bfunc\b/.test(line);
    for (const [bracket] of line.matchAll(/[()[\]{}]/g)) {
      if (")]}".includes(bracket)) ({ margin, statement } = open.pop() ?? { margin, statement });
      else open.push({ margin: bracket === "{" && opensBlock ? statement : margin, statement });
    }
  }
  return { bracket: open.at(-1)?.margin, statement };
}

const indentation = indentService.of((context, offset) => {
  const { state, unit } = context;
  const { text, from } = context.lineAt(offset);
  const isNewLine = context.simulatedBreak === from;
  const code = codeBefore(state, from, "\n");
  // In a raw string, indentation would be part of the value.
  if (code === null) return isNewLine ? 0 : null;
  const lines = code.split("\n").filter((line) => line.trim());
  const { bracket, statement } = marginsAfter(lines, (line) => context.countColumn(line, line.search(/\S/)));
  // A pending bracket moves along with the caret, since the user has more to type before it.
  const movesAlong = isNewLine && state.field(pending).at(-1)?.close === from;
  const outdents = /^\s*([)\]}]|case\s|default:)/.test(text) && !movesAlong;
  if (bracket !== undefined && outdents) return bracket;
  if (continues(lines.at(-1) ?? "")) return statement + unit;
  return bracket === undefined ? statement : bracket + unit;
});

export const goTyping = [
  pending,
  typeOver,
  closeBrackets(),
  keymap.of(closeBracketsKeymap),
  indentUnit.of("\t"),
  indentation,
  indentOnInput(),
  goLanguage.data.of({ indentOnInput: /^\s*([)\]]|case\s|default:)$/ }),
];
