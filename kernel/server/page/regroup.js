// Splitting and merging the contents of cells, also when the user has typed since and then undoes that.
import { randomID } from "./dom.js";

/** @typedef {{source: string, attachments: Attachments}} Content */

/**
 * Gives the address by which Markdown names an attachment.
 * @param {string} name
 */
export const addressOf = (name) => `attachment:${encodeURI(name).replaceAll("(", "%28").replaceAll(")", "%29")}`;

/**
 * Gives a pattern for the places where a text uses an attachment.
 * @param {string} name
 */
function usesOf(name) {
  const spellings = [`attachment:${name}`, `attachment:${encodeURI(name)}`, addressOf(name)];
  const escaped = spellings.map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(?:${escaped.join("|")})(?![^\\s)>"'])`, "g");
}

/**
 * Gives a name like "image-3f2a.png".
 * @param {string} name
 */
export const varied = (name) => name.replace(/(\.\w+)?$/, `-${randomID().slice(0, 4)}$1`);

/**
 * Joins contents. A picture gets another name if an earlier one has taken its own.
 * @param {Content[]} pieces
 * @param {string} gap the text between two pieces
 * @returns {Content}
 */
export function joined(pieces, gap) {
  /** @type {Map<string, Bundle>} */
  const all = new Map();
  const sources = pieces.map(({ source, attachments }) => {
    for (const [name, picture] of Object.entries(attachments)) {
      const clashes = all.has(name) && JSON.stringify(all.get(name)) !== JSON.stringify(picture);
      const newName = clashes ? varied(name) : name;
      if (clashes) source = source.replace(usesOf(name), () => addressOf(newName));
      all.set(newName, picture);
    }
    return source;
  });
  return { source: sources.join(gap), attachments: Object.fromEntries(all) };
}

/**
 * Gives each text the attachments that it uses, and the first one also those that none uses.
 * @param {string[]} sources
 * @param {Attachments} attachments
 * @returns {Content[]}
 */
export function shared(sources, attachments) {
  return sources.map((source, i) => {
    const own = Object.entries(attachments).filter(([name]) => {
      const isUnused = !sources.some((other) => usesOf(name).test(other));
      return usesOf(name).test(source) || i === 0 && isUnused;
    });
    return { source, attachments: Object.fromEntries(own) };
  });
}

/**
 * Finds the gap in a text that most looks as if one old piece ended there and the next began. Gives -1 if it has none.
 * @param {string} text
 * @param {string} gap
 * @param {string} before
 * @param {string} after
 */
function likeliestGap(text, gap, before, after) {
  let best = { offset: -1, score: -1 };
  for (let offset = 0; offset <= text.length; offset++) {
    if (!text.startsWith(gap, offset)) continue;
    let back = 0;
    let ahead = 0;
    while (back < before.length && text[offset - 1 - back] === before.at(-1 - back)) back++;
    while (ahead < after.length && text[offset + gap.length + ahead] === after[ahead]) ahead++;
    if (back + ahead > best.score) best = { offset, score: back + ahead };
  }
  return best.offset;
}

/**
 * Cuts a content into pieces that are like some older ones. All of its text ends up in one piece or another.
 * @param {Content} whole
 * @param {string} gap
 * @param {Content[]} old
 */
function cutLike(whole, gap, old) {
  const sources = [];
  let rest = whole.source;
  for (let i = 1; i < old.length; i++) {
    const offset = likeliestGap(rest, gap, old[i - 1].source, old[i].source);
    sources.push(offset < 0 ? rest : rest.slice(0, offset));
    rest = offset < 0 ? "" : rest.slice(offset + gap.length);
  }
  return shared([...sources, rest], whole.attachments);
}

/**
 * Gives what some old cells should hold now, from the present content of the cells that have taken their place.
 * @param {Content[]} present
 * @param {Content[]} old
 * @param {string} gap
 */
export function regrouped(present, old, gap) {
  if (present.length === old.length) return present;
  return old.length === 1 ? [joined(present, gap)] : cutLike(present[0], gap, old);
}
