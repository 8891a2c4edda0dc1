// Markdown and HTML from a notebook, on their way into the page.
import { encode, folderOf, request, withTicket } from "./api.js";
import { el } from "./dom.js";
import { highlight } from "./highlight.js";

// parse builds HTML in a template, where nothing loads or runs.
const parse = (html) => el("template", { innerHTML: html }).content;

const plainElements = /^(b|br|caption|code|col|colgroup|dd|details|div|dl|dt|em|h[1-6]|hr|i|li|meter|ol|p|pre|progress|small|span|strong|sub|summary|sup|table|tbody|td|tfoot|th|thead|tr|u|ul)$/;
const plainAttributes = /^(align|class|colspan|max|min|open|rowspan|style|title|value)$/;

// plainHTML gives the nodes of HTML that does no more than format text, such as a table. Anything else needs a frame, and gives null.
export function plainHTML(html) {
  if (html.includes("<script")) return null;
  const nodes = parse(html);
  for (const e of nodes.querySelectorAll("*")) {
    if (!plainElements.test(e.localName) || !e.getAttributeNames().every((name) => plainAttributes.test(name))) return null;
    e.removeAttribute("class");
  }
  return nodes;
}

export const textOf = (value) => Array.isArray(value) ? value.join("") : String(value ?? "");

// imageURI gives the best picture in a MIME bundle, if it has one.
export function imageURI(bundle = {}) {
  const type = ["image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"].find((type) => bundle[type]);
  const form = textOf(bundle[type]);
  return type && (form.includes("<") ? `data:${type},${encodeURIComponent(form.toWellFormed())}` : `data:${type};base64,${form}`);
}

let batch;

// format has the server turn Markdown into HTML that runs no code. The texts of one moment go in one request.
async function format(text) {
  if (!batch) {
    const texts = [];
    batch = { texts, answer: Promise.resolve().then(() => (batch = null, request("POST", "markdown", texts))) };
  }
  const { texts, answer } = batch, index = texts.push(text) - 1;
  return (await answer)[index];
}

// locate resolves an address in a notebook. Whatever it says, one on this server stays among the folder's files.
function locate(address, route) {
  const url = URL.parse(address, `${location.origin}/${encode(folderOf(document.body.dataset.path))}/`.replace(/\/\/$/, "/"));
  if (url?.origin !== location.origin) return url?.href ?? "";
  return `/${route(url.pathname)}${url.pathname}${url.hash}`;
}

// anchor gives the id for a name in the text. It is kept apart from the page's own ids.
export const anchor = (name) => `text-${name}`;

// markdown gives the nodes for a text. Without the server they hold it as it was typed.
export async function markdown(text, attachments) {
  let nodes;
  try {
    nodes = parse(await format(text));
  } catch {
    return el("pre", {}, text);
  }
  for (const e of nodes.querySelectorAll("h1, h2, h3, h4, h5, h6, [id], [name]")) {
    e.id = anchor(e.getAttribute("id") ?? e.getAttribute("name") ?? e.textContent.trim().replaceAll(" ", "-"));
    e.removeAttribute("name");
  }
  for (const code of nodes.querySelectorAll("code.language-go")) highlight(code);
  for (const e of nodes.querySelectorAll("[class]:not(code *)")) e.removeAttribute("class");
  await Promise.all([...nodes.querySelectorAll("[src]")].map(async (image) => {
    const source = image.getAttribute("src"), named = (name) => [name, encodeURI(name)].includes(source.slice("attachment:".length));
    const attached = source.startsWith("attachment:") && imageURI(attachments?.[Object.keys(attachments).find(named)]);
    image.setAttribute("src", attached || await withTicket(locate(source, () => "files")).catch(() => ""));
  }));
  for (const link of nodes.querySelectorAll("[href]")) {
    const address = link.getAttribute("href");
    if (address.startsWith("#")) link.setAttribute("href", `#${anchor(address.slice(1))}`);
    else Object.assign(link, { target: "_blank", rel: "noreferrer" }).setAttribute("href", locate(address, (path) => /\.(ipynb|gnb)$/i.test(path) ? "notebooks" : "files"));
  }
  return nodes;
}
