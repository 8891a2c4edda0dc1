// Marks the matches of the notebook's search in each editor that has a view.
import { Decoration, ViewPlugin } from "@codemirror/view";

/** @import { SearchQuery } from "@codemirror/search" */
/** @import { EditorView } from "@codemirror/view" */

/** @typedef {{from: number, to: number, precise?: boolean, match?: RegExpExecArray}} Match */

const found = Decoration.mark({ class: "found" });
const current = Decoration.mark({ class: "found current" });

/** @type {Set<EditorView>} */
const views = new Set();
/** @type {SearchQuery | undefined} */
let shownQuery;
/** @type {Element | undefined} the editor whose selection is the current match */
let currentEditor;

/**
 * Gives the matches in a text, or in a part of it.
 * @param {SearchQuery} query
 * @param {import("@codemirror/state").EditorState} state
 * @param {{from: number, to: number}} [part]
 */
export function matchesIn(query, state, part) {
  /** @type {Match[]} */
  const matches = [];
  const cursor = query.getCursor(state, part?.from, part?.to);
  for (let step = cursor.next(); !step.done; step = cursor.next()) matches.push(step.value);
  // A match that is not precise is only a part of a character, such as the e of é.
  return matches.filter((match) => match.precise !== false);
}

/**
 * Marks the matches of a query, or none.
 * @param {SearchQuery} [query]
 * @param {Element} [editor] the editor that has the current match
 */
export function showMatches(query, editor) {
  shownQuery = query;
  currentEditor = editor;
  for (const view of views) view.dispatch({});
}

/** @param {EditorView} view */
function marksFor(view) {
  if (!shownQuery) return Decoration.none;
  const { main } = view.state.selection;
  const isCurrentEditor = currentEditor?.contains(view.dom);
  const matches = matchesIn(shownQuery, view.state, view.viewport).filter(({ from, to }) => from < to);
  return Decoration.set(matches.map(({ from, to }) => {
    const isCurrent = isCurrentEditor && from === main.from && to === main.to;
    return (isCurrent ? current : found).range(from, to);
  }));
}

export const matchHighlighter = ViewPlugin.define((view) => {
  views.add(view);
  return {
    marks: marksFor(view),
    update() { this.marks = marksFor(view); },
    destroy() { views.delete(view); },
  };
}, { decorations: (plugin) => plugin.marks });
