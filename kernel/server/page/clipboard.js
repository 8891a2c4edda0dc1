// The cells that were last cut or copied, in any notebook of this server. The browser keeps them, sealed like a draft.
import { parse } from "./api.js";
import { seal, unseal } from "./trust.js";

// The cache is used as a store for one large value. Nothing is ever requested at this address.
const place = "/clipboard";

/** @type {Promise<unknown>} */
let writing = Promise.resolve();

/** @param {string} json */
async function write(json) {
  const store = await caches.open("clipboard");
  await store.put(place, new Response(new Blob(await seal(json))));
}

/** @param {CellData[]} cells */
export function keepCells(cells) {
  const json = JSON.stringify(cells);
  const written = writing.then(() => write(json));
  writing = written.catch(() => {});
  return written;
}

/** @returns {Promise<CellData[]>} */
export async function keptCells() {
  await writing;
  const stored = await caches.match(place, { cacheName: "clipboard" });
  const json = stored && await unseal(new Uint8Array(await stored.arrayBuffer()));
  return json ? parse(json) : [];
}
