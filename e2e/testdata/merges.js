// Gives the first random case that breaks a law of the page's merge, or "".
(async () => {
  const { identify, merge, versionOf } = await import("/static/merge.js");
  const { Cell } = await import("/static/cell.js");
  let seed = 1;
  const random = (n) => {
    seed = seed * 48271 % 2147483647;
    return seed % n;
  };
  let made = 0;
  const fresh = () => ({ cell_type: "raw", id: `id${++made}`, source: `text${made}` });
  const changed = (cells) => {
    const list = [...cells];
    for (let left = random(4); left > 0; left--) {
      const taken = random(3) ? list.splice(random(list.length + 1), 1) : [fresh()];
      const put = taken.map((cell) => random(2) ? { ...cell, source: fresh().source } : cell);
      if (random(4)) list.splice(random(list.length + 1), 0, ...put);
    }
    return list;
  };
  const texts = (cells) => cells.map((cell) => cell.source);

  for (let round = 0; round < 1000; round++) {
    const start = Array.from({ length: random(6) }, fresh);
    const left = changed(start);
    const right = changed(start);
    const base = start.map((data) => versionOf(data, false));
    const mine = left.map((data) => ({ ...versionOf(data, false), cell: new Cell({ ...data }) }));
    const stored = right.map((data) => ({ ...versionOf(data, false), data }));
    const theirs = round % 2 ? stored : identify(stored, base, mine);
    const { cells } = merge(base, mine, theirs, () => true);
    const [was, a, b, got] = [start, left, right, cells].map(texts);
    const expected = [...new Set([...a, ...b])].filter((t) => !was.includes(t) || a.includes(t) && b.includes(t));
    const laws = {
      "each new text, and each that both keep, is there once": `${got.toSorted()}` === `${expected.toSorted()}`,
      "ids are distinct": new Set(cells.map((cell) => cell.id)).size === cells.length,
      "without changes of mine the result is theirs": `${a}` !== `${was}` || `${got}` === `${b}`,
      "without changes of theirs the result is mine": `${b}` !== `${was}` || `${got}` === `${a}`,
    };
    const broken = Object.keys(laws).find((law) => !laws[law]);
    if (broken) return `not true that ${broken}: ${JSON.stringify({ round, was, a, b, got })}`;
  }
  return "";
})();
