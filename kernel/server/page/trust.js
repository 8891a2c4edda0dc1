// Tells the user's own server from one that has taken over its port. The other half is proof.go.
import { randomID } from "./dom.js";

/**
 * Makes the error for a request that has got no HTTP status from the user's server.
 * @param {string} message
 * @param {boolean} [signedOut]
 */
const failure = (message, signedOut) => Object.assign(new Error(message), { status: 0, signedOut });

export const unreachable = () => failure("The server cannot be reached.");

// The key is read each time, since another tab may have signed in anew.
export const key = () => localStorage.getItem("signInKey") ?? "";

async function askForIdentity() {
  if (!JSON.rawJSON) {
    throw new Error("This browser is too old. The page needs Chrome or Edge 123, Firefox 135 or Safari 18.4.");
  }
  if (!crypto.subtle) throw new Error("The page needs an address that starts with https, or one on localhost.");
  const response = await fetch("/api/identity", { headers: { "X-Gophernb-Key": key() } }).catch(() => null);
  if (!response?.ok) {
    throw failure("The server cannot be reached. Load the page again.", response?.headers.has("WWW-Authenticate"));
  }
  /** @type {{secret: string, listener: string}} */
  const { secret, listener } = await response.json();
  const bytes = bytesOf(atob(secret));
  return { listener, secret: await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]) };
}

/** @type {ReturnType<typeof askForIdentity> | undefined} */
let known;

// The page asks only once, as it loads: the server that has sent the page is the one to trust.
const identity = () => known ??= askForIdentity();

/**
 * Gives the bytes of a string that has a character for each.
 * @param {string} characters
 */
export const bytesOf = (characters) => Uint8Array.from(characters, (character) => character.charCodeAt(0));

/**
 * Gives a string that has a character for each byte.
 * @param {Uint8Array} bytes
 */
export function charactersOf(bytes) {
  const step = 8192;
  let characters = "";
  for (let i = 0; i < bytes.length; i += step) {
    characters += Reflect.apply(String.fromCharCode, null, bytes.subarray(i, i + step));
  }
  return characters;
}

const nonceSize = 12;

/**
 * Gives bytes, in two pieces, that only the user's own servers, and their pages, can read.
 * @param {string} text
 */
export async function seal(text) {
  const { secret } = await identity();
  const iv = crypto.getRandomValues(new Uint8Array(nonceSize));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, secret, new TextEncoder().encode(text));
  return [iv, new Uint8Array(sealed)];
}

/**
 * Gives the text that was sealed, or null for bytes that someone else has made.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
export async function unseal(bytes) {
  const { secret } = await identity();
  const iv = bytes.subarray(0, nonceSize);
  try {
    const plain = await crypto.subtle.decrypt({ name: "AES-GCM", iv }, secret, bytes.subarray(nonceSize));
    return new TextDecoder().decode(plain);
  } catch {
    return null;
  }
}

/** Throws unless the user's own server has the port. Gives a name that changes when that is started again. */
export async function prove() {
  const { listener } = await identity();
  const challenge = randomID() + randomID();
  let response, bytes;
  try {
    response = await fetch(`/proof?challenge=${challenge}`, { credentials: "omit", referrerPolicy: "no-referrer" });
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    throw unreachable();
  }
  const start = `${listener} ${challenge} `;
  const proof = await unseal(bytes);
  if (proof?.startsWith(start)) return proof.slice(start.length);
  // A proxy answers so while the server is down.
  if (response.status >= 500) throw unreachable();
  throw failure("Something other than your server answers at this address, and gets nothing from this page. " +
    "Do not reload it, or enter your token.");
}

/**
 * Waits for what connect opens, and throws unless one server has had the port all the while.
 * @param {() => Promise<unknown>} connect
 */
export async function proved(connect) {
  const run = await prove();
  await connect();
  if (await prove() !== run) throw unreachable();
}
