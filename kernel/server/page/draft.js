// Keeps typing that is not saved yet in the browser's storage, where it outlasts the tab and the server.
import { parse, root } from "./api.js";
import { randomID } from "./dom.js";
import { bytesOf, charactersOf, seal, unseal } from "./trust.js";

const tab = randomID();
// The lock shows other tabs that this one is still there to look after its draft.
navigator.locks?.request(tab, () => new Promise(() => {}));

const prefix = () => `draft ${JSON.stringify([root, document.body.dataset.path])} `;

let turn = 0; // Only the last call counts, however long those before it take.

// keepDraft stores the cells, less the bulky parts that the file has too, with the hash of the file that they come from.
export async function keepDraft(hash, cells) {
  const own = ++turn, sealed = await seal(JSON.stringify({ hash, cells: cells.map(({ outputs, attachments, ...cell }) => cell) }));
  try {
    if (own === turn) localStorage.setItem(prefix() + tab, sealed.map(charactersOf).join(""));
  } catch {
    // The storage is full. Closing the tab still brings a warning.
  }
}

export function dropDraft() {
  turn++;
  localStorage.removeItem(prefix() + tab);
}

// adoptDraft gives a draft whose tab has gone, if there is one, and makes it this tab's.
export async function adoptDraft() {
  const alive = (await navigator.locks?.query())?.held.map((lock) => prefix() + lock.name) ?? [];
  const key = Object.keys(localStorage).find((key) => key.startsWith(prefix()) && (!alive.includes(key) || key === prefix() + sessionStorage.getItem("left")));
  sessionStorage.removeItem("left");
  if (!key) return null;
  const stored = localStorage.getItem(key);
  localStorage.removeItem(key);
  localStorage.setItem(prefix() + tab, stored);
  return parse(await unseal(bytesOf(stored)));
}

// After a reload, the lock of the page before may linger.
addEventListener("pagehide", () => sessionStorage.setItem("left", tab));

// completed gives the cells of a draft with the outputs and attachments that the file has for them.
export function completed(draft, saved) {
  const byID = new Map(saved.map((cell) => [cell.id, cell]));
  return draft.cells.map((cell) => {
    const { outputs, attachments, cell_type } = byID.get(cell.id) ?? {};
    return cell_type === cell.cell_type ? { ...cell, outputs, attachments } : cell;
  });
}
