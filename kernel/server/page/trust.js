// Tells the user's own server from one that has taken over its port. The other half is proof.go.
import { randomID } from "./dom.js";

const failure = (message, properties) => Object.assign(new Error(message), { status: 0, ...properties });
export const unreachable = () => failure("The server cannot be reached.");

// The key is read each time, since another tab may have signed in anew.
export const key = () => localStorage.getItem("signInKey") ?? "";

let known;

// identity asks only once, as the page loads: the server that has sent the page is the one to trust.
const identity = () => known ??= (async () => {
  if (!JSON.rawJSON) throw new Error("This browser is too old. The page needs Chrome or Edge 123, Firefox 135 or Safari 18.4.");
  if (!crypto.subtle) throw new Error("The page needs an address that starts with https, or one on localhost.");
  const response = await fetch("/api/identity", { headers: { "X-Gophernb-Key": key() } }).catch(() => null);
  if (!response?.ok) throw failure("The server cannot be reached. Load the page again.", { signedOut: response?.headers.has("WWW-Authenticate") });
  const { secret, listener } = await response.json();
  return { listener, secret: await crypto.subtle.importKey("raw", bytesOf(atob(secret)), "AES-GCM", false, ["encrypt", "decrypt"]) };
})();

// bytesOf and charactersOf go between bytes and a string that has a character for each.
export const bytesOf = (characters) => Uint8Array.from(characters, (c) => c.charCodeAt(0));

export function charactersOf(bytes) {
  let characters = "";
  for (let i = 0; i < bytes.length; i += 8192) characters += String.fromCharCode.apply(null, bytes.subarray(i, i + 8192));
  return characters;
}

const nonceSize = 12;

// seal gives bytes, in two pieces, that only the user's own servers, and their pages, can read.
export async function seal(text) {
  const iv = crypto.getRandomValues(new Uint8Array(nonceSize));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, (await identity()).secret, new TextEncoder().encode(text));
  return [iv, new Uint8Array(sealed)];
}

// unseal gives null for bytes that someone else has made.
export async function unseal(bytes) {
  const { secret } = await identity();
  return crypto.subtle.decrypt({ name: "AES-GCM", iv: bytes.subarray(0, nonceSize) }, secret, bytes.subarray(nonceSize)).then((plain) => new TextDecoder().decode(plain), () => null);
}

// prove throws unless the user's own server has the port. It gives a name that changes when that is started again.
export async function prove() {
  const { listener } = await identity(), challenge = randomID() + randomID(), start = `${listener} ${challenge} `;
  let response, bytes;
  try {
    response = await fetch(`/proof?challenge=${challenge}`, { credentials: "omit", referrerPolicy: "no-referrer" });
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    throw unreachable();
  }
  const proof = await unseal(bytes);
  if (proof?.startsWith(start)) return proof.slice(start.length);
  if (response.status >= 500) throw unreachable(); // A proxy says so.
  throw failure("Something other than your server answers at this address, and gets nothing from this page. Do not reload it, or enter your token.");
}

// proved waits for what connect opens, and throws unless one server has had the port all the while.
export async function proved(connect) {
  const run = await prove();
  await connect();
  if (await prove() !== run) throw unreachable();
}
