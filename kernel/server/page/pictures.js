// Takes pictures that are pasted or dropped, and puts them into a Markdown cell.
import { Cell, cellAt } from "./cell.js";
import { attempt, targetOf } from "./dom.js";
import { imageTypes } from "./markup.js";
import { addressOf, varied } from "./regroup.js";
import { charactersOf } from "./trust.js";

/** @import { Cells } from "./cells.js" */

const maxSize = 20 << 20;

/** @typedef {{name: string, type: string, base64: string}} Picture */

/**
 * @param {File} file
 * @returns {Promise<Picture>}
 */
async function read(file) {
  const { name, type, size } = file;
  if (!imageTypes.includes(type)) {
    throw new Error(`${name} is not a PNG, JPEG, GIF, WebP or SVG picture. Upload other files in the folder view.`);
  }
  if (size > maxSize) throw new Error(`${name} is larger than the limit of ${maxSize >> 20} MiB for a picture.`);
  return { name, type, base64: btoa(charactersOf(new Uint8Array(await file.arrayBuffer()))) };
}

/**
 * Attaches a picture to a cell, and gives the Markdown that shows it.
 * @param {Picture} picture
 * @param {Cell} cell
 */
function attach({ name, type, base64 }, cell) {
  const newName = name in cell.attachments ? varied(name) : name;
  cell.attachments = { ...cell.attachments, [newName]: { [type]: base64 } };
  const description = name.replace(/[^\p{L}\p{N}.-]+/gu, " ");
  return `![${description}](${addressOf(newName)})`;
}

/**
 * Adds pictures to a Markdown cell: at the caret while it is edited, and otherwise at its end.
 * Any other cell gets a new Markdown cell below it.
 * @param {File[]} files
 * @param {Cell} target
 * @param {Cells} cells
 */
async function add(files, target, cells) {
  const pictures = await Promise.all(files.map(read));
  const fits = target.type === "markdown" && !target.locked;
  const cell = fits ? target : Cell.blank("markdown");
  const insert = pictures.map((picture) => attach(picture, cell)).join("\n\n");
  if (cell.isRendered) {
    cell.source = cell.source ? `${cell.source}\n\n${insert}` : insert;
    if (!fits) cells.add(cells.all.indexOf(target) + 1, [cell]);
    return;
  }
  const { start, end } = cell.editor;
  cell.editor.change([{ from: start, to: end, insert }]);
  cell.edit(start + insert.length);
}

/** @param {Cells} cells */
export function takePictures(cells) {
  /**
   * @param {Event} event
   * @param {DataTransfer | null} data
   * @param {Cell} [cell]
   */
  function take(event, data, cell = cells.active) {
    const files = [...data?.files ?? []];
    if (!files.length || targetOf(event).closest("input")) return;
    event.preventDefault();
    event.stopPropagation();
    attempt(() => add(files, cell, cells));
  }

  addEventListener("paste", (event) => {
    // Word processors and spreadsheets offer a picture of their text along with the text.
    const isText = ["text/plain", "text/html"].every((type) => event.clipboardData?.types.includes(type));
    if (!isText) take(event, event.clipboardData);
  }, { capture: true });
  addEventListener("drop", (event) => take(event, event.dataTransfer, cellAt(targetOf(event))), { capture: true });
  // Without this the browser would leave the page to show the file.
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}
