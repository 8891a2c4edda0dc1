// The connection to the notebook's kernel, which comes back by itself.
// Each connection starts with the server's summary of the runs so far, so the page needs no message that it has missed.
import { nameOf, openSocket, request, shownPath } from "./api.js";
import { randomID } from "./dom.js";

/**
 * A message of Jupyter's protocol. The server adds its number, and the page adds the cell to the header of a run.
 * @typedef {object} Message
 * @property {string} msg_type
 * @property {string} channel
 * @property {number} number
 * @property {{msg_id: string, msg_type?: string, gophernb_cell?: CellPlace}} parent_header
 * @property {any} content
 */
/** @typedef {{id: string, index: number}} CellPlace */
/** @typedef {import("./api.js").Failure} Failure */

const goneText = "The kernel has been stopped, by hand, with the server or after a long idle time, " +
  "and its variables are gone. Running a cell starts another.";

/**
 * A Kernel has these events:
 * - "message", with a Message as its detail;
 * - "state", with the reason for a stop as its detail;
 * - "lost", when the connection has ended;
 * - "reset", when the cells under way will not be heard of again.
 */
export class Kernel extends EventTarget {
  /** The state is "starting", "idle", "busy", "offline" or "stopped". */
  state = "stopped";
  /** @type {string | null} */
  id = null;
  /**
   * The last message that has come, by which a save tells the server what it holds.
   * @type {{kernel: string | null, number: number} | undefined}
   */
  heard;
  #client = randomID();
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {WebSocket | undefined} the last socket whose summary has come */
  #summarized;
  /** @type {Map<string, string>} the messages that wait for a connection, by their ids */
  #outbox = new Map();
  /** @type {Map<string, (reply: any) => void>} */
  #questions = new Map();
  /** @type {number | undefined} */
  #retry;
  #failures = 0;

  constructor() {
    super();
    addEventListener("online", () => this.#recover());
    addEventListener("focus", () => this.#recover());
  }

  get connected() { return this.#socket?.readyState === WebSocket.OPEN; }

  /**
   * @param {string} name
   * @param {unknown} [detail]
   */
  #emit(name, detail) { this.dispatchEvent(new CustomEvent(name, { detail })); }

  /**
   * @param {string} state
   * @param {string} [why]
   */
  #become(state, why) {
    this.state = state;
    this.#emit("state", why);
  }

  /** Joins the notebook's session, which the server makes if there is none. */
  async start() {
    const path = shownPath();
    this.#become("starting");
    try {
      const { kernel } = await request("POST", "sessions", { path, name: nameOf(path), type: "notebook" });
      this.id = kernel.id;
      this.#connect();
    } catch (error) {
      const { signedOut, message } = /** @type {Failure} */ (error);
      this.#stop(signedOut ? "" : `No kernel could be started: ${message}`);
    }
  }

  /** @param {string} why */
  #stop(why) {
    this.#outbox.clear();
    this.#forgetQuestions();
    this.id = null;
    this.#become("stopped", why);
    this.#emit("reset");
  }

  async #connect() {
    const opened = await openSocket(`kernels/${this.id}/channels?session_id=${this.#client}`).catch(() => null);
    if (!opened) return this.#wait();
    const { socket, early } = opened;
    this.#socket = socket;
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = () => {
      this.#emit("lost");
      this.#forgetQuestions();
      this.#wait();
    };
    this.#failures = 0;
    for (const { data } of early) this.#receive(JSON.parse(data));
  }

  #wait() {
    this.#retry = setTimeout(() => this.#recover(), Math.min(3000, 50 * 2 ** this.#failures));
    this.#failures++;
    this.#become("offline");
  }

  async #recover() {
    if (this.#retry === undefined) return;
    clearTimeout(this.#retry);
    this.#retry = undefined;
    try {
      // Unlike a websocket, a request tells why it has failed.
      await request("GET", `kernels/${this.id}`);
      this.#connect();
    } catch (error) {
      const { status, signedOut } = /** @type {Failure} */ (error);
      if (status === 404 || signedOut) this.#stop(goneText);
      else this.#wait();
    }
  }

  #forgetQuestions() {
    for (const [id, resolve] of this.#questions) {
      this.#outbox.delete(id);
      resolve(null);
    }
    this.#questions.clear();
  }

  /** @param {Message} message */
  #receive(message) {
    const { msg_type, content, parent_header: parent } = message;
    this.heard = { kernel: this.id, number: message.number };
    if (message.channel === "shell") {
      this.#questions.get(parent.msg_id)?.(content);
      this.#questions.delete(parent.msg_id);
    } else if (msg_type === "status") {
      this.#takeStatus(content.execution_state, parent.msg_type);
    }
    this.#emit("message", message);
    if (msg_type === "gophernb_runs") this.#takeSummary(content.runs);
  }

  /** @param {{state: string}[]} runs */
  #takeSummary(runs) {
    this.#become(runs.some(({ state }) => state !== "done") ? "busy" : "idle");
    this.#summarized = this.#socket;
    for (const text of this.#outbox.values()) this.#socket?.send(text);
    this.#outbox.clear();
  }

  /**
   * @param {string} state
   * @param {string} [cause] the type of the request
   */
  #takeStatus(state, cause = "execute_request") {
    if (state === "starting") this.#emit("reset");
    else if (["idle", "busy"].includes(state) && cause === "execute_request") this.#become(state);
  }

  /**
   * Tells whether a message has not been sent yet, so that the server's summary cannot know of it.
   * @param {string} id
   */
  holds(id) { return this.#outbox.has(id); }

  /**
   * Sends a message as soon as it can, and gives its id.
   * @param {string} msg_type
   * @param {object} content
   * @param {CellPlace} [cell] the cell that a request runs
   */
  send(msg_type, content, cell) {
    const header = {
      msg_id: randomID(), msg_type, session: this.#client, username: "", date: new Date().toISOString(),
      version: "5.3", gophernb_cell: cell,
    };
    const channel = msg_type === "input_reply" ? "stdin" : "shell";
    const text = JSON.stringify({ channel, header, parent_header: {}, metadata: {}, content });
    if (this.connected && this.#summarized === this.#socket) this.#socket?.send(text);
    else this.#outbox.set(header.msg_id, text);
    if (this.state === "stopped") this.start();
    return header.msg_id;
  }

  /**
   * Gives the content of the reply, or null if the connection is lost first.
   * @param {string} msg_type
   * @param {object} content
   * @returns {Promise<any>}
   */
  ask(msg_type, content) {
    return new Promise((resolve) => this.#questions.set(this.send(msg_type, content), resolve));
  }

  /** Ends when the page has all that the kernel has sent so far, or has found that the connection is lost. */
  async catchUp() {
    if (this.connected) await this.ask("kernel_info_request", {});
  }

  async interrupt() {
    if (this.id) await request("POST", `kernels/${this.id}/interrupt`);
  }

  /** Ends when the page has heard of the restart, so that cells run after it are not taken for the old kernel's. */
  async restart() {
    if (this.id) {
      await request("POST", `kernels/${this.id}/restart`);
      await this.ask("kernel_info_request", {});
    } else if (this.state === "stopped") {
      await this.start();
    }
  }
}
