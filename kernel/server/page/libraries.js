// All that the page has from libraries. When the server has none, its import map puts plain.js in place of this file.
// Nothing is imported later, since by then a stranger could have taken the port.
import DOMPurify from "dompurify";
import { Editor as RichEditor } from "./editor.js";
import { Finder as RichFinder } from "./find.js";

/** @import * as plain from "./plain.js" */

/** @type {typeof RichEditor | typeof plain.Editor} */
export const Editor = RichEditor;

/** @type {typeof RichFinder | typeof plain.Finder} */
export const Finder = RichFinder;

/** @type {typeof DOMPurify | typeof plain.makePurifier} */
export const makePurifier = DOMPurify;
