// Keeps typing that is not saved yet in the browser's storage, where it outlasts the tab and the server.
// Each tab has a draft of its own. Once the tab has gone, the next one with that notebook merges the draft.
import { parse, root } from "./api.js";
import { randomID } from "./dom.js";
import { bytesOf, charactersOf, seal, unseal } from "./trust.js";

/**
 * A Draft has the cells of the file that the typing started from, and the cells as they are now.
 * @typedef {{base: import("./merge.js").Version[], cells: import("./merge.js").Other[]}} Draft
 */

const tab = randomID();
// The lock shows other tabs that this one is still there to look after its draft.
navigator.locks?.request(tab, () => new Promise(() => {}));

/** After a reload, the lock of the page before may linger for a moment. */
const lockWait = 3000;

/**
 * @param {string} path
 * @param {string} owner
 */
const keyOf = (path, owner) => `draft ${JSON.stringify([root, path])} ${owner}`;

/** Gives the drafts of the served folder. */
function listDrafts() {
  return Object.keys(localStorage).flatMap((key) => {
    const [, place, owner] = key.match(/^draft (.*) (\w+)$/s) ?? [];
    const [folder, path] = JSON.parse(place ?? "[]");
    return folder === root ? [{ key, owner, path: String(path) }] : [];
  });
}

// The calls that change the draft are numbered, so that a slow one cannot undo a later one.
let lastBegun = 0;
let lastDone = 0;

/**
 * Stores this tab's draft, and tells whether the storage had room.
 * @param {string} path
 * @param {Draft} draft
 */
export async function keepDraft(path, draft) {
  const own = ++lastBegun;
  const sealed = await seal(JSON.stringify(draft));
  if (own < lastDone) return true;
  try {
    localStorage.setItem(keyOf(path, tab), sealed.map(charactersOf).join(""));
    lastDone = own;
    return true;
  } catch {
    return false;
  }
}

/** @param {string} path */
export function dropDraft(path) {
  lastDone = ++lastBegun;
  localStorage.removeItem(keyOf(path, tab));
}

/**
 * Offers each draft whose tab has gone, and removes it if take says that its text is safe elsewhere.
 * @param {string} path
 * @param {(draft: Draft) => Promise<boolean>} take
 */
export function claimDrafts(path, take) {
  for (const { key, owner } of listDrafts().filter((draft) => draft.path === path && draft.owner !== tab)) {
    const claim = async () => {
      const text = await unseal(bytesOf(localStorage.getItem(key) ?? ""));
      if (text && await take(parse(text))) localStorage.removeItem(key);
    };
    // If the tab is still there, or the server is not, the draft stays for the next attempt.
    navigator.locks.request(owner, { signal: AbortSignal.timeout(lockWait) }, claim).catch(() => {});
  }
}

/**
 * Makes the drafts follow a file or a folder that has been renamed. Without a new path they are deleted.
 * @param {string} from
 * @param {string} [to]
 */
export function moveDrafts(from, to) {
  for (const { key, owner, path } of listDrafts()) {
    if (!`${path}/`.startsWith(`${from}/`)) continue;
    const stored = localStorage.getItem(key) ?? "";
    localStorage.removeItem(key);
    if (to) localStorage.setItem(keyOf(to + path.slice(from.length), owner), stored);
  }
}
