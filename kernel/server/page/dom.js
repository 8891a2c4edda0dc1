// Building blocks of both views. Text only ever enters the page as text nodes.

/**
 * Gives the element for a selector. The caller knows that there is one, or tests the result.
 * @param {string} selector
 */
export const $ = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * Gives the element at which an event has happened.
 * @param {Event} event
 */
export const targetOf = (event) => event.target instanceof Element ? event.target : document.body;

/**
 * Makes an element. Children that are empty or false are left out.
 * @template {string} Name
 * @param {Name} name a tag and its classes, such as "div.cell.code"
 * @param {Partial<ElementNamed<Name>>} [properties]
 * @param {...(Node | string | false | null | undefined)} children
 * @returns {ElementNamed<Name>}
 */
export function el(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  for (const child of children) {
    if (child) element.append(child);
  }
  return /** @type {ElementNamed<Name>} */ (element);
}

/**
 * The strokes of each icon, on a grid of 16 by 16.
 * @type {Record<string, string>}
 */
const icons = {
  run: "M4.5 2.5v11l9-5.5z",
  all: "M2 3v10l6-5zM8.5 3v10l6-5z",
  stop: "M3.5 3.5h9v9h-9z",
  restart: "M13.3 9.5A5.5 5.5 0 1 1 12.5 4.8M13 1.5v3.8H9.2",
  add: "M8 3v10M3 8h10",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  delete: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
  undo: "M5.5 3l-3 3 3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  find: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9zM10.3 10.3l3.5 3.5",
  close: "M4 4l8 8M12 4l-8 8",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 2v12M8 5h4.5M8 8h6M8 11h4.5",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  edit: "M2.5 13.5l.8-3.3 7.7-7.7 2.5 2.5-7.7 7.7z",
  download: "M8 2v8M4.5 7l3.5 3.5L11.5 7M3 13.5h10",
  upload: "M8 10.5v-8M4.5 5.5L8 2l3.5 3.5M3 13.5h10",
  directory: "M1.5 3.5h4.5l1.5 2h7v7.5h-13z",
  file: "M3.5 1.5h6l3 3v10h-9zM9.5 1.5v3h3",
  notebook: "M3 1.5h10v13H3zM5.5 5h5M5.5 8h5M5.5 11h3",
};

/** @param {string} name */
export function icon(name) {
  const innerHTML = `<svg viewBox="0 0 16 16"><path d="${icons[name]}"/></svg>`;
  return el("span.icon", { ariaHidden: "true", innerHTML });
}

/**
 * Makes a button with an icon, a text or both. What its action throws is shown as a notice.
 * @param {{icon?: string, text?: string, title?: string, primary?: boolean}} look
 * @param {() => unknown} action
 */
export function button({ icon: name, text, title, primary }, action) {
  const made = el("button", { type: "button", onclick: () => attempt(action) },
    name && icon(name),
    text && el("span", {}, text));
  if (primary) made.classList.add("primary");
  if (title) made.title = made.ariaLabel = title;
  return made;
}

/**
 * Runs an action, and shows what it throws as a notice.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    notice("error", /** @type {Error} */ (error).message, { Close: () => notice("error") });
  }
}

/** @type {Map<string, HTMLElement>} */
const notices = new Map();

/**
 * Shows a message under the bar, in place of the last one on its topic. Without a text it removes that one.
 * @param {string} topic
 * @param {string} [text]
 * @param {Record<string, () => unknown>} [actions] by the texts of their buttons
 */
export function notice(topic, text, actions = {}) {
  if (notices.get(topic)?.firstChild?.textContent === text) return;
  notices.get(topic)?.remove();
  notices.delete(topic);
  if (!text) return;
  const buttons = Object.entries(actions).map(([text, action]) => button({ text }, action));
  const node = el(`div.notice.about-${topic}`, { role: "alert" }, el("span", {}, text), ...buttons);
  notices.set(topic, node);
  $("#notices").append(node);
}

/**
 * Shows a dialog until it closes, and gives its return value.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>}
 */
export function modal(dialog) {
  document.body.append(dialog);
  dialog.addEventListener("mousedown", ({ target }) => {
    if (target === dialog) dialog.close();
  });
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue);
  }));
}

/**
 * Asks a question, and gives null if the user cancels.
 * With a suggestion it asks for a text, and gives that. Without one it gives the text of the button.
 * @param {string} question
 * @param {string} yes the text of the button that agrees
 * @param {string} [suggestion]
 */
export async function ask(question, yes, suggestion) {
  const input = el("input", { value: suggestion ?? yes, required: true, ariaLabel: question, spellcheck: false });
  const cancel = button({ text: "Cancel" }, () => dialog.close());
  const form = el("form.question", { method: "dialog" },
    el("p", {}, question),
    suggestion !== undefined && input,
    el("div", {}, el("button.primary", { value: "yes" }, yes), cancel));
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", { ariaLabel: question }, form);
  const closed = modal(dialog);
  input.setSelectionRange(0, input.value.replace(/\.\w+$/, "").length);
  return await closed === "yes" ? input.value.trim() : null;
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemScheme = () => systemIsDark.matches ? "dark" : "light";
systemIsDark.onchange = () => dispatchEvent(new Event("theme"));

export const scheme = () => document.documentElement.style.colorScheme || systemScheme();

export function switchTheme() {
  const next = scheme() === "dark" ? "light" : "dark";
  if (next === systemScheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  dispatchEvent(new Event("theme"));
}

/**
 * Gives the index of the last item that passes a test, or 0. Those that pass must come first.
 * @template T
 * @param {ArrayLike<T>} items
 * @param {(item: T) => unknown} test
 */
export function lastWith(items, test) {
  let low = 0;
  let high = items.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (test(items[middle])) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function randomID() {
  const bytes = crypto.getRandomValues(new Uint8Array(6));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Has the browser save a file.
 * @param {string} name
 * @param {BlobPart} content
 */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
