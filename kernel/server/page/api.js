// Requests to the server, and the paths in them.
import { notice } from "./dom.js";
import { key, prove, proved, seal, unreachable } from "./trust.js";

/**
 * What a request throws. The status is HTTP's, or 0 if the server was not reached.
 * @typedef {Error & {status?: number, signedOut?: boolean}} Failure
 */

/** @param {string} path */
export const encode = (path) => path.split("/").map(encodeURIComponent).join("/");

/** @param {string} path */
export const folderOf = (path) => path.split("/").slice(0, -1).join("/");

/** @param {string} path */
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * @param {string} folder
 * @param {string} name
 */
export const join = (folder, name) => folder ? `${folder}/${name}` : name;

/** @param {string} path */
export const isNotebook = (path) => /\.(ipynb|gnb)$/i.test(path);

/** Gives the path of the notebook or the folder that the page shows. */
export const shownPath = () => document.body.dataset.path ?? "";

/**
 * Gives the path for a new name of a file. A notebook keeps its extension.
 * @param {string} path
 * @param {string} name
 */
export function sibling(path, name) {
  const extension = isNotebook(path) ? path.slice(path.lastIndexOf(".")) : "";
  return join(folderOf(path), name.endsWith(extension) ? name : name + extension);
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepSpelling(_key, value, context) {
  const source = context?.source;
  return typeof value === "number" && source && String(value) !== source ? JSON.rawJSON(source) : value;
}

/**
 * Reads JSON, and keeps the spelling of each number that JavaScript would change, such as 1.0 or one of 20 digits.
 * @param {string} text
 */
export const parse = (text) => JSON.parse(text, keepSpelling);

/** Signing in stores the served folder's path, and the key without which the cookie is worth nothing. */
export const root = localStorage.getItem("root") ?? "";

/**
 * @param {string} path
 * @param {{method?: string, headers?: Record<string, string>, body?: string}} [options]
 */
export async function fetchWithKey(path, { method, headers, body } = {}) {
  const sealed = body ? new Blob(await seal(body)) : undefined;
  await prove();
  const all = new Headers({ ...headers, "X-Gophernb-Key": key() });
  if (sealed) all.set("X-Gophernb-Sealed", "1");
  try {
    return await fetch(path, { method, body: sealed, headers: all });
  } catch {
    throw unreachable();
  }
}

/**
 * Gives an open socket, and the events of the messages that have come so far.
 * @param {string} path
 */
export async function openSocket(path) {
  const address = `${location.origin.replace("http", "ws")}/api/${path}`;
  /** @type {MessageEvent[]} */
  const early = [];
  /** @type {WebSocket | undefined} */
  let socket;
  try {
    await proved(() => new Promise((resolve, reject) => {
      socket = new WebSocket(address, ["gophernb", `key.${key()}`]);
      socket.onopen = resolve;
      socket.onclose = () => reject(unreachable());
      socket.onmessage = (event) => early.push(event);
    }));
    if (socket?.readyState !== WebSocket.OPEN) throw unreachable();
    return { socket, early };
  } catch (error) {
    socket?.close();
    throw error;
  }
}

addEventListener("storage", (event) => {
  if (event.key === "signInKey") notice("sign-in");
});

/**
 * Is for a view's first request. If the key is missing, it leaves for the form that asks for the token.
 * @template T
 * @param {Promise<T>} answer
 * @returns {Promise<T>}
 */
export const orSignIn = (answer) => answer.catch((error) => {
  if (!error.signedOut) throw error;
  location.replace(`/login?next=${encodeURIComponent(location.pathname)}`);
  return new Promise(() => {});
});

/**
 * Makes the address of one of the folder's files fit for an image or a tab, which send no key.
 * Other addresses stay as they are.
 * @param {string} address
 */
export async function withTicket(address) {
  const [, file, hash = ""] = address.match(/^\/files\/([^?#]*)[^#]*(#.*)?/) ?? [];
  if (file === undefined) return address;
  const ticket = await request("GET", `tickets/${file}`);
  return `/files/${file}?ticket=${ticket}${hash}`;
}

/**
 * Gives the JSON of the answer, or throws a Failure.
 * @param {string} method
 * @param {string} path
 * @param {object | string} [body]
 * @param {Record<string, string>} [headers]
 */
export async function request(method, path, body, headers) {
  const json = typeof body === "object" ? JSON.stringify(body) : body;
  const response = await fetchWithKey(`/api/${path}`, { method, headers, body: json });
  const text = await response.text().catch(() => Promise.reject(unreachable()));
  const value = response.headers.get("Content-Type") === "application/json" ? parse(text) : undefined;
  if (response.ok) return value;
  const signedOut = response.headers.has("WWW-Authenticate");
  if (signedOut) {
    const advice = "The server has been started anew, so sign in again in another tab. " +
      "Until then this browser keeps your edits.";
    notice("sign-in", advice, { "Sign in": () => open("/") });
  }
  const error = new Error(value?.message ?? `The server answered ${response.status}.`);
  throw Object.assign(error, { status: response.status, signedOut });
}

/**
 * Is a request about a file or a folder.
 * @type {typeof request}
 */
export const contents = (method, path, body, headers) => request(method, `contents/${encode(path)}`, body, headers);

/**
 * Writes a file unless there is one.
 * @param {string} path
 * @param {object | string} body
 */
export const create = (path, body) => contents("PUT", path, body, { "If-None-Match": "*" });

/** @typedef {{id: string, execution_state: string, last_activity: string}} KernelModel */
/** @typedef {{id: string, path: string, kernel: KernelModel}} Session */

/** @returns {Promise<Session[]>} */
export const sessions = () => request("GET", "sessions");

/**
 * Gives the file as a notebook, or else the lesson of that name, which has no hash.
 * @param {string} path
 * @param {boolean} mayBeLesson
 * @returns {Promise<{content: NotebookData, hash: string | null}>}
 */
export const readNotebook = (path, mayBeLesson) =>
  request("GET", `contents/${encode(path)}?type=notebook`).catch((error) => {
    if (error.status !== 404 || !mayBeLesson) throw error;
    return request("GET", `course/${encode(path)}`);
  });
