// The connection to the notebook's kernel. It comes back by itself, and asks for all that follows the last message seen.
import { nameOf, openSocket, request } from "./api.js";
import { randomID } from "./dom.js";

// A Kernel has the events "message", "state", "open" (of a socket), and "reset", when cells under way will not be heard of again.
export class Kernel extends EventTarget {
  // The state is "starting", "idle", "busy", "offline" or "stopped".
  state = "stopped";
  id = null;
  client = randomID();
  lastSeen = "";
  #socket;
  #outbox = [];
  #questions = new Map();
  #retry;
  #failures = 0;

  constructor() {
    super();
    for (const name of ["online", "focus"]) addEventListener(name, () => this.state === "offline" && this.#recover());
  }

  #emit(name, detail) { this.dispatchEvent(new CustomEvent(name, { detail })); }

  #become(state, why) {
    this.state = state;
    this.#emit("state", why);
  }

  // start joins the notebook's session, which the server makes if there is none.
  async start() {
    const { path } = document.body.dataset;
    this.#become("starting");
    try {
      const { kernel } = await request("POST", "sessions", { path, name: nameOf(path), type: "notebook" });
      if (this.id && this.id !== kernel.id) this.#emit("reset");
      this.id = kernel.id;
      this.#connect(kernel);
    } catch (error) {
      this.#stop(error.signedOut ? "" : `No kernel could be started: ${error.message}`);
    }
  }

  #stop(why) {
    this.#outbox = [];
    this.id = null;
    this.#become("stopped", why);
    this.#emit("reset");
  }

  async #connect({ execution_state }) {
    const { socket, early } = await openSocket(`kernels/${this.id}/channels?session_id=${this.client}&after=${this.lastSeen}`).catch(() => ({}));
    if (!socket) return this.#wait();
    this.#socket = socket;
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = () => {
      this.#socket = null;
      this.#forgetQuestions();
      this.#wait();
    };
    this.#failures = 0;
    this.#become(execution_state);
    for (const text of this.#outbox.splice(0)) socket.send(text);
    this.#emit("open");
    early.forEach(socket.onmessage);
  }

  #wait() {
    this.#retry = setTimeout(() => this.#recover(), Math.min(3000, 50 * 2 ** this.#failures++));
    this.#become("offline");
  }

  async #recover() {
    if (this.#retry === null) return;
    clearTimeout(this.#retry);
    this.#retry = null;
    try {
      this.#connect(await request("GET", `kernels/${this.id}`));
    } catch (error) {
      if (error.status !== 404 && !error.signedOut) this.#wait();
      else this.#stop("The kernel has been stopped, by hand, with the server or after a long idle time, and its variables are gone. Running a cell starts another.");
    }
  }

  #forgetQuestions() {
    for (const resolve of this.#questions.values()) resolve(null);
    this.#questions.clear();
  }

  #receive(message) {
    const { msg_type, content, parent_header: parent } = message, state = content.execution_state;
    this.lastSeen = message.msg_id;
    if (message.channel === "shell") {
      this.#questions.get(parent.msg_id)?.(content);
      this.#questions.delete(parent.msg_id);
    } else if (msg_type === "status" && state === "starting") {
      this.#emit("reset");
    } else if (msg_type === "status" && (state === "idle" || state === "busy") && (parent.msg_type ?? "execute_request") === "execute_request") {
      this.#become(state);
    }
    this.#emit("message", message);
  }

  // send sends a message as soon as it can, and gives its id.
  send(msg_type, content, channel = "shell") {
    const header = { msg_id: randomID(), msg_type, session: this.client, username: "", date: new Date().toISOString(), version: "5.3" };
    const text = JSON.stringify({ channel, header, parent_header: {}, metadata: {}, content });
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(text);
    else this.#outbox.push(text);
    if (this.state === "stopped") this.start();
    return header.msg_id;
  }

  // ask gives the content of the reply, or null if the connection is lost first.
  ask(msg_type, content) { return new Promise((resolve) => this.#questions.set(this.send(msg_type, content), resolve)); }

  async interrupt() {
    if (this.id) await request("POST", `kernels/${this.id}/interrupt`);
  }

  // restart ends when the page has heard of the restart, so that cells run after it are not taken for the old kernel's.
  async restart() {
    if (!this.id) return this.state === "stopped" && this.start();
    await request("POST", `kernels/${this.id}/restart`);
    await this.ask("kernel_info_request", {});
  }
}
