// Completion and documentation, which the kernel supplies.
import * as completion from "@codemirror/autocomplete";
import { indentLess, insertTab } from "@codemirror/commands";
import { Facet, Prec, StateEffect, StateField } from "@codemirror/state";
import { EditorView, keymap, showTooltip } from "@codemirror/view";
import { el } from "./dom.js";
import { inCode } from "./typing.js";

/** @import { EditorState, StateEffectType } from "@codemirror/state" */
/** @import { Tooltip } from "@codemirror/view" */

/** @type {Facet<AskKernel>} */
const kernel = Facet.define();

/**
 * Asks the kernel about the caret's place, and gives the reply if it is a good one.
 * @param {EditorState} state
 * @param {string} type
 */
async function askAbout(state, type) {
  const [ask] = state.facet(kernel);
  // Jupyter counts code points, and JavaScript UTF-16 units.
  const points = [...state.sliceDoc(0, state.selection.main.head)];
  const reply = await ask(type, { code: state.doc.toString(), cursor_pos: points.length, detail_level: 0 });
  if (reply?.status !== "ok") return null;
  return { ...reply, start: points.slice(0, reply.cursor_start).join("").length };
}

/**
 * @param {EditorState} state
 * @returns {Promise<completion.CompletionResult | null>}
 */
async function matchesAt(state) {
  const reply = await askAbout(state, "complete_request");
  if (!reply) return null;
  /** @type {{text: string, signature: string, type: string}[]} */
  const matches = reply.metadata._jupyter_types_experimental;
  const typed = state.sliceDoc(reply.start, state.selection.main.head);
  return {
    from: reply.start,
    options: matches.map(({ text, signature, type }) => ({ label: text, detail: signature, type })),
    validFor: (text) => text.startsWith(typed) && /^[\p{L}\p{N}_]*$/u.test(text.slice(typed.length)),
  };
}

/**
 * Offers matches when the user asks for them, and after the dot of a selector.
 * @param {completion.CompletionContext} context
 */
function offer(context) {
  const { state, pos, explicit } = context;
  const afterDot = /([\p{L}_)\]]\d*)\.[\p{L}\p{N}_]*$/u.test(lineBefore(state));
  return explicit || afterDot && inCode(state, pos) ? matchesAt(state) : null;
}

/**
 * Gives the text before the caret on its line, or "" if there is a selection.
 * @param {EditorState} state
 */
function lineBefore(state) {
  const { empty, head } = state.selection.main;
  return empty ? state.sliceDoc(state.doc.lineAt(head).from, head) : "";
}

/**
 * Tells whether the user has left the text and the caret as they were in a state.
 * @param {EditorView} view
 * @param {EditorState} state
 */
const isStill = (view, state) => view.hasFocus && view.state.doc === state.doc &&
  view.state.selection.eq(state.selection);

/**
 * Takes the chosen match, or the first, or else offers the matches. A lone one is taken at once.
 * Where there is nothing to complete, it indents.
 * @param {EditorView} view
 */
export async function complete(view) {
  const { state } = view;
  if (state.readOnly) return;
  if (completion.currentCompletions(state).length) {
    view.dispatch({ effects: completion.setSelectedCompletion(completion.selectedCompletionIndex(state) ?? 0) });
    if (completion.acceptCompletion(view)) return;
  }
  if (!state.facet(kernel).length || !/\S$/.test(lineBefore(state))) {
    insertTab(view);
    return;
  }
  const result = await matchesAt(state);
  if (!result || !isStill(view, state)) return;
  const { from, options } = result;
  if (options.length !== 1) completion.startCompletion(view);
  else view.dispatch(completion.insertCompletionText(view.state, options[0].label, from, state.selection.main.head));
}

/** @type {StateEffectType<Tooltip | null>} */
const setDocumentation = StateEffect.define();

/** The box with documentation. It stays while the arguments of a call are typed. */
const documentation = StateField.define({
  create: () => /** @type {Tooltip | null} */ (null),
  update(box, transaction) {
    const effect = transaction.effects.find((effect) => effect.is(setDocumentation));
    if (effect) return effect.value;
    if (!box || !transaction.selection && !transaction.docChanged) return box;
    const { head } = transaction.newSelection.main;
    const staysInCall = transaction.docChanged && head >= box.pos &&
      !/[)\n]/.test(transaction.newDoc.sliceString(box.pos, head));
    return staysInCall ? box : null;
  },
  provide: (field) => showTooltip.from(field),
});

/** @param {EditorView} view */
function closeDocumentation(view) {
  const isOpen = Boolean(view.state.field(documentation));
  if (isOpen) view.dispatch({ effects: setDocumentation.of(null) });
  return isOpen;
}

/**
 * Shows the documentation of the name at the caret. At the start of a line it dedents.
 * @param {EditorView} view
 */
export async function explain(view) {
  const { state } = view;
  if (!state.facet(kernel).length || !lineBefore(state).trim()) {
    indentLess(view);
    return;
  }
  const reply = await askAbout(state, "inspect_request");
  if (!reply || !isStill(view, state)) return;
  const text = reply.found ? reply.data["text/plain"] : "Nothing is known about this.";
  // The editor keeps the focus while the user scrolls the box.
  const dom = el("pre.documentation", { role: "status", onmousedown: (event) => event.preventDefault() }, text);
  view.dispatch({ effects: setDocumentation.of({ pos: state.selection.main.head, create: () => ({ dom }) }) });
}

/** @param {EditorState} state */
export const hasPopup = (state) => completion.currentCompletions(state).length > 0 ||
  Boolean(state.field(documentation, false));

const boxes = [
  // Nothing is chosen until the user presses an arrow, so Enter after a dot starts a new line.
  completion.autocompletion({
    override: [offer],
    selectOnOpen: false,
    filterStrict: true,
    icons: false,
    interactionDelay: 0,
    activateOnTypingDelay: 30,
  }),
  documentation,
  Prec.high(keymap.of([{ key: "Escape", run: closeDocumentation }])),
  EditorView.focusChangeEffect.of((_state, focusing) => focusing ? null : setDocumentation.of(null)),
];

/** @param {AskKernel} ask */
export const assistance = (ask) => [kernel.of(ask), boxes];
