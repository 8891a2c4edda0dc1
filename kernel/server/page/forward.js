// A stop on the way to an address. It stores what signing in has brought, and gets the ticket that a file needs.
import { orSignIn, withTicket } from "./api.js";
import { attempt } from "./dom.js";

const { next, key, root } = document.body.dataset;

attempt(async () => {
  if (key) Object.assign(localStorage, { signInKey: key, root });
  location.replace(await orSignIn(withTicket(next + location.hash)));
});
