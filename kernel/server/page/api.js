// Requests to the server, and the paths in them.

export const encode = (path) => path.split("/").map(encodeURIComponent).join("/");
export const folderOf = (path) => path.split("/").slice(0, -1).join("/");
export const nameOf = (path) => path.split("/").at(-1);
export const join = (folder, name) => folder ? `${folder}/${name}` : name;
export const isNotebook = (path) => /\.(ipynb|gnb)$/i.test(path);

// parse keeps the spelling of each number that JavaScript would change, such as 1.0 or one of 20 digits.
export const parse = (text) => JSON.parse(text, (_, value, context) =>
  typeof value === "number" && String(value) !== context.source ? JSON.rawJSON(context.source) : value);

// request gives the answer's JSON. Its errors have the HTTP status, which is 0 if the server was not reached.
export async function request(method, path, body, headers) {
  if (!JSON.rawJSON) throw new Error("This browser is too old. The page needs Chrome or Edge 123, Firefox 135 or Safari 18.4.");
  let response, text;
  try {
    response = await fetch(`/api/${path}`, { method, headers, body: typeof body === "object" ? JSON.stringify(body) : body });
    text = await response.text();
  } catch {
    throw Object.assign(new Error("The server cannot be reached."), { status: 0 });
  }
  const value = response.headers.get("Content-Type") === "application/json" ? parse(text) : undefined;
  if (response.ok) return value;
  throw Object.assign(new Error(value?.message ?? `The server answered ${response.status}.`), {
    status: response.status, signedOut: response.headers.has("WWW-Authenticate"),
  });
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
