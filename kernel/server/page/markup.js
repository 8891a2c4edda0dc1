// Markdown and HTML from a notebook, on their way into the page.
import { encode, folderOf, isNotebook, request, withTicket } from "./api.js";
import { el } from "./dom.js";
import { makePurifier } from "./libraries.js";

// In this document nothing loads or runs.
const inert = document.implementation.createHTMLDocument();

/** @param {string} html */
const parse = (html) => Object.assign(inert.createElement("div"), { innerHTML: html });

/** @param {Element} holder */
function contentOf(holder) {
  const nodes = new DocumentFragment();
  while (holder.firstChild) nodes.append(holder.firstChild);
  return nodes;
}

const outputPurifier = makePurifier?.();
outputPurifier?.setConfig({
  IN_PLACE: true,
  ALLOWED_TAGS: `b br caption code col colgroup dd details div dl dt em h1 h2 h3 h4 h5 h6 hr i li meter ol p pre
    progress small span strong sub summary sup table tbody td tfoot th thead tr u ul`.split(/\s+/),
  ALLOWED_ATTR: "align class colspan max min open rowspan style title value".split(" "),
  ALLOW_DATA_ATTR: false,
});

const textPurifier = makePurifier?.();
// The ids in a text get a prefix, so they cannot hide a property of the document.
textPurifier?.setConfig({ IN_PLACE: true, SANITIZE_DOM: false, ALLOW_UNKNOWN_PROTOCOLS: true });

/**
 * Gives the nodes of HTML that does no more than format text, such as a table. Anything else needs a frame,
 * and gives null.
 * @param {string} html
 */
export function plainHTML(html) {
  if (!outputPurifier || html.includes("<script")) return null;
  const holder = parse(html);
  outputPurifier.sanitize(holder);
  if (outputPurifier.removed.length) return null;
  for (const element of holder.querySelectorAll("[class]")) element.removeAttribute("class");
  return contentOf(holder);
}

/**
 * Gives the text of a value that nbformat may store as a list of lines.
 * @param {unknown} value
 */
export const textOf = (value) => Array.isArray(value) ? value.join("") : String(value ?? "");

export const imageTypes = ["image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"];

/**
 * Gives the best picture in a MIME bundle, or "" if it has none.
 * @param {Bundle} [bundle]
 */
export function imageURI(bundle = {}) {
  const type = imageTypes.find((type) => bundle[type]);
  if (!type) return "";
  const form = textOf(bundle[type]);
  return form.includes("<") ? `data:${type},${encodeURIComponent(form.toWellFormed())}` : `data:${type};base64,${form}`;
}

/** @type {{texts: string[], answer: Promise<string[]>} | undefined} */
let batch;

/**
 * Has the server turn Markdown into HTML that runs no code. The texts of one moment go in one request.
 * @param {string} text
 */
async function format(text) {
  if (!batch) {
    /** @type {string[]} */
    const texts = [];
    const answer = Promise.resolve().then(() => {
      batch = undefined;
      return request("POST", "markdown", texts);
    });
    batch = { texts, answer };
  }
  const { texts, answer } = batch;
  const index = texts.push(text) - 1;
  return (await answer)[index];
}

/**
 * Resolves an address in a notebook. Whatever it says, one on this server stays among the folder's files.
 * @param {string} address
 * @param {(path: string) => string} route gives the first part of the address for a file
 */
function locate(address, route) {
  const folder = encode(folderOf(document.body.dataset.path ?? ""));
  const url = URL.parse(address, folder ? `${location.origin}/${folder}/` : location.origin);
  if (url?.origin !== location.origin) return url?.href ?? "";
  return `/${route(url.pathname)}${url.pathname}${url.hash}`;
}

/**
 * Gives the id for a name in the text. It is kept apart from the page's own ids.
 * @param {string} name
 */
export const anchor = (name) => `text-${name}`;

/**
 * Gives the address from which the page can load a picture.
 * @param {string} address
 * @param {Attachments} attachments
 */
async function pictureAt(address, attachments) {
  if (!address.startsWith("attachment:")) return withTicket(locate(address, () => "files")).catch(() => "");
  const name = address.slice("attachment:".length);
  try {
    return imageURI(attachments[name] ?? attachments[decodeURIComponent(name)]);
  } catch {
    // The name has a % that starts no escape.
    return "";
  }
}

/** @param {Element} link */
function redirect(link) {
  const address = link.getAttribute("href") ?? "";
  if (address.startsWith("#")) {
    link.setAttribute("href", `#${anchor(address.slice(1))}`);
    return;
  }
  link.setAttribute("href", locate(address, (path) => isNotebook(path) ? "notebooks" : "files"));
  link.setAttribute("target", "_blank");
  link.setAttribute("rel", "noreferrer");
}

/**
 * Gives the nodes for a Markdown text. Without the server they hold it as it was typed.
 * @param {string} text
 * @param {Attachments} attachments
 */
export async function markdown(text, attachments = {}) {
  let holder;
  try {
    holder = parse(await format(text));
  } catch {
    return el("pre", {}, text);
  }
  // The server has cleaned the HTML, but a browser's parser may read it in another way.
  textPurifier?.sanitize(holder);
  // A text may not borrow the page's classes, apart from those for formulas and code.
  for (const element of holder.querySelectorAll('[class]:not([class="tex"], [class^="go-"]:not([class*=" "]))')) {
    element.removeAttribute("class");
  }
  for (const heading of holder.querySelectorAll("h1, h2, h3, h4, h5, h6")) {
    heading.id ||= heading.textContent.trim().replaceAll(" ", "-");
  }
  window.setFormulas?.(holder);
  for (const element of holder.querySelectorAll("[id], [name]")) {
    element.id = anchor(element.id || (element.getAttribute("name") ?? ""));
    element.removeAttribute("name");
  }
  holder.querySelectorAll("[href]").forEach(redirect);
  await Promise.all([...holder.querySelectorAll("[src]")].map(async (image) => {
    image.setAttribute("src", await pictureAt(image.getAttribute("src") ?? "", attachments));
  }));
  return contentOf(holder);
}
