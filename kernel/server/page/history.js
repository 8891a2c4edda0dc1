// Undo and redo for an editor in which the browser's own do not work.

export class History {
  #done = []; // Each change has its start, the texts that it has removed and added, and its time.
  #undone = [];
  #travelling = false;

  // note takes in that the text before, which starts at offset, has become after.
  note(offset, before, after) {
    if (this.#travelling || before === after) return;
    const shorter = Math.min(before.length, after.length), isLow = (c) => /[\udc00-\udfff]/.test(c ?? "");
    let head = 0, tail = 0;
    while (head < shorter && before[head] === after[head]) head++;
    if (isLow(before[head])) head--; // A character of two units stays whole.
    while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
    if (tail && isLow(before.at(-tail))) tail--;
    const change = { start: offset + head, removed: before.slice(head, before.length - tail), added: after.slice(head, after.length - tail), time: Date.now() };
    const last = this.#done.at(-1), within = change.start - last?.start;
    this.#undone = [];
    // Typing without a pause is one change.
    if (change.time - last?.time < 1000 && within >= 0 && within + change.removed.length <= last.added.length) {
      last.added = last.added.slice(0, within) + change.added + last.added.slice(within + change.removed.length);
      last.time = change.time;
    } else {
      this.#done.push(change);
    }
  }

  // travel undoes or redoes one change, by calling replace(start, end, text).
  travel(forward, replace) {
    const [from, to] = forward ? [this.#undone, this.#done] : [this.#done, this.#undone], change = from.pop();
    if (!change) return;
    to.push({ start: change.start, removed: change.added, added: change.removed, time: 0 });
    this.#travelling = true;
    replace(change.start, change.start + change.added.length, change.removed);
    this.#travelling = false;
  }
}
