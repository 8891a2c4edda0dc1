// Merges two lists of cells that come from a common one, so that nobody has to choose whose work is lost.
// For example, if one tab edits the first cell and another adds a third, the result has both changes.
// A cell that both have edited appears twice. An edit wins over a deletion.
import { Cell } from "./cell.js";
import { randomID } from "./dom.js";
import { textOf } from "./markup.js";

/**
 * A Version tells whether a part of a cell has changed. It has a digest of each part.
 * @typedef {{id: string, text: string, metadata: string, attachments: string}} Version
 */
/** @typedef {Version & {cell: Cell}} Own a cell on the screen */
/** @typedef {Version & {data: Partial<CellData>}} Other a cell from elsewhere, with at least its changed parts */

/**
 * Gives 64 bits of a text, from two multiplicative hashes.
 * @param {string} text
 */
function digest(text) {
  let first = 1;
  let second = 2;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    first = Math.imul(first ^ unit ^ first >>> 15, 0x9e3779b1);
    second = Math.imul(second ^ unit ^ second >>> 13, 0x85ebca6b);
  }
  return `${(first >>> 0).toString(36)}-${(second >>> 0).toString(36)}`;
}

/**
 * Gives JSON that does not depend on the order of keys, which the server changes.
 * @param {unknown} value
 */
function sortedJSON(value) {
  return JSON.stringify(value, (_, part) => {
    if (part?.constructor !== Object) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => a < b ? -1 : 1));
  });
}

/** @type {WeakMap<Bundle, string>} */
const pictureDigests = new WeakMap();

/** @param {Attachments} attachments */
function digestAttachments(attachments) {
  return Object.keys(attachments).sort().map((name) => {
    const picture = Object(attachments[name]);
    if (!pictureDigests.has(picture)) pictureDigests.set(picture, digest(sortedJSON(picture)));
    return `${name}:${pictureDigests.get(picture)}`;
  }).join();
}

/**
 * @param {CellData} data
 * @param {boolean} inScript A script does not keep the blank lines around a cell.
 * @returns {Version}
 */
export function versionOf(data, inScript) {
  const source = textOf(data.source);
  // The mark of an edit belongs to the outputs.
  const { gophernb_edited_after, ...metadata } = data.metadata ?? {};
  return {
    id: data.id ?? "",
    text: digest(`${data.cell_type} ${inScript ? source.trim() : source}`),
    metadata: Object.keys(metadata).length ? digest(sortedJSON(metadata)) : "",
    attachments: digestAttachments(data.attachments ?? {}),
  };
}

/**
 * @template {Version} T
 * @param {T[]} versions
 */
export const byID = (versions) => new Map(versions.map((version) => [version.id, version]));

/**
 * Gives ids to the cells of a file that stores none. A cell gets the id of a known cell with the same text,
 * or else of the cell that had its place in base, or else a new one.
 * @template {Version} T
 * @param {T[]} versions
 * @param {Version[]} base
 * @param {Version[]} alsoKnown
 * @returns {T[]}
 */
export function identify(versions, base, alsoKnown) {
  const byText = Map.groupBy([...base, ...alsoKnown].reverse(), (known) => known.text);
  const taken = new Set();
  const ids = versions.map(({ text }) => {
    const same = byText.get(text) ?? [];
    while (same.length && taken.has(same.at(-1)?.id)) same.pop();
    const id = same.pop()?.id;
    taken.add(id);
    return id;
  });
  const places = new Map(base.map(({ id }, i) => [id, i]));
  const fresh = randomID();
  let next = 0;
  return versions.map((version, i) => {
    const inPlace = taken.has(base[next]?.id) ? undefined : base[next]?.id;
    const id = ids[i] ?? inPlace ?? `${fresh}-${i}`;
    taken.add(id);
    next = (places.get(id) ?? next - 1) + 1;
    return { ...version, id };
  });
}

/**
 * Gives the ids of both lists. The order is theirs, unless cells have been moved in mine.
 * @param {Version[]} base
 * @param {Version[]} mine
 * @param {Version[]} theirs
 */
function mergeOrder(base, mine, theirs) {
  const places = new Map(base.map(({ id }, i) => [id, i]));
  const ownPlaces = mine.flatMap(({ id }) => places.get(id) ?? []);
  const hasMoved = ownPlaces.some((place, i) => place < ownPlaces[i - 1]);
  const [leading, other] = hasMoved ? [mine, theirs] : [theirs, mine];

  // A cell that only the other list has follows the cell that it follows there.
  /** @type {string[]} */
  const first = [];
  const followers = new Map(leading.map(({ id }) => [id, [id]]));
  let group = first;
  for (const { id } of other) {
    const next = followers.get(id);
    if (next) group = next;
    else group.push(id);
  }
  return [first, ...followers.values()].flat();
}

/**
 * Gives my cell with the parts that only they have changed. It is the same object if there are none.
 * @param {Version | undefined} base
 * @param {Own} mine
 * @param {Other} theirs
 */
function combine(base, mine, theirs) {
  /** @param {keyof Version} part */
  const isTheirs = (part) => theirs[part] !== base?.[part] && mine[part] === base?.[part];
  const { cell_type, source, metadata, attachments } = theirs.data;
  /** @type {Partial<CellData>} */
  const changes = {};
  if (isTheirs("text")) Object.assign(changes, { cell_type, source });
  if (isTheirs("metadata")) changes.metadata = metadata;
  if (isTheirs("attachments")) {
    changes.attachments = attachments ?? {};
  } else if (theirs.attachments !== base?.attachments && theirs.attachments !== mine.attachments) {
    changes.attachments = { ...attachments, ...mine.cell.toJSON().attachments };
  }
  if (!Object.keys(changes).length) return mine.cell;
  const cell = mine.cell.copy(changes);
  cell.edited = mine.cell.edited || isTheirs("text");
  return cell;
}

/**
 * Gives a cell the outputs that a file has for it.
 * @param {Cell} cell
 * @param {Partial<CellData>} stored
 */
function takeOutputs(cell, { outputs, execution_count = null, source, metadata }) {
  if (!outputs || !cell.outputs) return;
  if (sortedJSON(outputs) !== sortedJSON(cell.outputs)) {
    cell.outputs.replace(outputs);
    cell.blame(cell.outputs.failedLine(execution_count));
  }
  cell.count = execution_count;
  cell.edited = cell.source !== textOf(source) || metadata?.gophernb_edited_after === execution_count;
}

/**
 * Gives a cell of its own for their version of a cell that both have edited. It has no locks and no part in grading.
 * @param {Own} mine
 * @param {Other} theirs
 */
function rivalOf(mine, theirs) {
  const { editable, deletable, nbgrader, ...metadata } = theirs.data.metadata ?? {};
  // Two tabs that merge the same versions make the same cell.
  const id = digest(mine.id + theirs.text);
  return mine.cell.copy({ outputs: [], execution_count: null, ...theirs.data, metadata, id });
}

/**
 * Gives the merged cells, and those among them that are second versions.
 * @param {Version[]} base
 * @param {Own[]} mine
 * @param {Other[]} theirs
 * @param {(cell: Cell) => boolean} keepsOutputs tells whether my outputs are newer than theirs
 */
export function merge(base, mine, theirs, keepsOutputs) {
  const before = byID(base);
  const own = byID(mine);
  const others = byID(theirs);
  /** @type {Cell[]} */
  const cells = [];
  /** @type {Cell[]} */
  const rivals = [];
  for (const id of mergeOrder(base, mine, theirs)) {
    const was = before.get(id);
    const my = own.get(id);
    const their = others.get(id);
    const iEdited = my && my.text !== was?.text;
    const theyEdited = their && their.text !== was?.text;
    if (my && their) {
      const cell = combine(was, my, their);
      const rival = iEdited && theyEdited && my.text !== their.text && rivalOf(my, their);
      cells.push(cell);
      if (!rival) {
        if (!keepsOutputs(my.cell)) takeOutputs(cell, their.data);
      } else if (!own.has(rival.id) && !others.has(rival.id)) {
        cells.push(rival);
        rivals.push(rival);
      }
    } else if (iEdited) {
      cells.push(my.cell);
    } else if (theyEdited) {
      cells.push(new Cell(/** @type {CellData} */ ({ metadata: {}, ...their.data, id })));
    }
  }
  return { cells, rivals };
}
