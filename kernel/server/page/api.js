// Requests to the server, and the paths in them.
import { notice } from "./dom.js";
import { key, prove, proved, seal, unreachable } from "./trust.js";

export const encode = (path) => path.split("/").map(encodeURIComponent).join("/");
export const folderOf = (path) => path.split("/").slice(0, -1).join("/");
export const nameOf = (path) => path.split("/").at(-1);
export const join = (folder, name) => folder ? `${folder}/${name}` : name;
export const isNotebook = (path) => /\.(ipynb|gnb)$/i.test(path);

// parse keeps the spelling of each number that JavaScript would change, such as 1.0 or one of 20 digits.
export const parse = (text) => JSON.parse(text, (_, value, context) =>
  typeof value === "number" && String(value) !== context.source ? JSON.rawJSON(context.source) : value);

// Signing in stores the served folder's path, and the key without which the cookie is worth nothing.
export const root = localStorage.getItem("root") ?? "";

export async function fetchWithKey(path, { method, headers, body } = {}) {
  const sealed = body && new Blob(await seal(body));
  await prove();
  try {
    return await fetch(path, { method, body: sealed, headers: { ...headers, ...sealed && { "X-Gophernb-Sealed": "1" }, "X-Gophernb-Key": key() } });
  } catch {
    throw unreachable();
  }
}

// openSocket gives an open socket, and the events of the messages that have come so far.
export async function openSocket(path) {
  const early = [];
  let socket;
  try {
    await proved(() => new Promise((onopen, reject) => {
      socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/${path}`, ["gophernb", `key.${key()}`]);
      Object.assign(socket, { onopen, onclose: () => reject(unreachable()), onmessage: (event) => early.push(event) });
    }));
    if (socket.readyState !== WebSocket.OPEN) throw unreachable();
  } catch (error) {
    socket?.close();
    throw error;
  }
  return { socket, early };
}

addEventListener("storage", ({ key }) => key === "signInKey" && notice("sign-in"));

// orSignIn is for a view's first request. If the key is missing, it leaves for the form that asks for the token.
export const orSignIn = (answer) => answer.catch((error) => {
  if (!error.signedOut) throw error;
  location.replace(`/login?next=${encodeURIComponent(location.pathname)}`);
  return new Promise(() => {});
});

// withTicket makes the address of one of the folder's files fit for an image or a tab, which send no key. Others stay as they are.
export async function withTicket(address) {
  const [, file, hash = ""] = address.match(/^\/files\/([^?#]*)[^#]*(#.*)?/) ?? [];
  return file === undefined ? address : `/files/${file}?ticket=${await request("GET", `tickets/${file}`)}${hash}`;
}

// request gives the answer's JSON. Its errors have the HTTP status, which is 0 if the server was not reached.
export async function request(method, path, body, headers) {
  const response = await fetchWithKey(`/api/${path}`, { method, headers, body: typeof body === "object" ? JSON.stringify(body) : body });
  const text = await response.text().catch(() => Promise.reject(unreachable()));
  const value = response.headers.get("Content-Type") === "application/json" ? parse(text) : undefined;
  if (response.ok) return value;
  const signedOut = response.headers.has("WWW-Authenticate");
  if (signedOut) notice("sign-in", "The server has been started anew, so sign in again in another tab. Until then this browser keeps your edits.", { "Sign in": () => open("/") });
  throw Object.assign(new Error(value?.message ?? `The server answered ${response.status}.`), { status: response.status, signedOut });
}

export const contents = (method, path, body, headers) => request(method, `contents/${encode(path)}`, body, headers);

// create writes a file unless there is one.
export const create = (path, body) => contents("PUT", path, body, { "If-None-Match": "*" });

export async function rename(from, to) {
  await contents("PATCH", from, { path: to });
  await moveSession(from, to);
}

// moveSession gives the kernel of one path to another.
export async function moveSession(from, to) {
  const session = (await request("GET", "sessions")).find((s) => s.path === from);
  if (session) await request("PATCH", `sessions/${session.id}`, { path: to, name: nameOf(to) });
}

// sibling gives the path for a new name of a file. A notebook keeps its extension.
export function sibling(path, name) {
  const extension = isNotebook(path) ? path.slice(path.lastIndexOf(".")) : "";
  return join(folderOf(path), name.endsWith(extension) ? name : name + extension);
}
