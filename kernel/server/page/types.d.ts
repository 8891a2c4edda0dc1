// Types that the page's scripts share. The browser never gets this file.

/** The forms of one value, by MIME type. A form is a text, its lines, or any JSON. */
type Bundle = Record<string, any>;

/** An output of a code cell, as nbformat stores it. */
interface Output {
  output_type: string;
  name?: string;
  text?: string;
  data?: Bundle;
  metadata?: object;
  execution_count?: number | null;
  ename?: string;
  evalue?: string;
  traceback?: string[];
}

/** The pictures of a cell, by name. */
type Attachments = Record<string, Bundle>;

/** A cell, as nbformat stores it. */
interface CellData {
  cell_type: string;
  id?: string;
  source: string | string[];
  metadata?: Record<string, any>;
  attachments?: Attachments;
  outputs?: Output[];
  execution_count?: number | null;
}

/** A notebook, as nbformat stores it. The page passes on the members that are not listed. */
interface NotebookData {
  nbformat_minor?: number;
  cells: CellData[];
}

/** The element that a name such as "div.cell.code" stands for. */
type ElementNamed<Name> =
  Name extends `${infer Tag}.${string}` ? ElementNamed<Tag> :
  Name extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Name] :
  HTMLElement;

interface JSON {
  rawJSON(text: string): object;
}

interface Window {
  /** Sets the formulas within an element. It is missing if the server has no libraries. */
  setFormulas?(root: Element): void;
}

/** The types of cells that the page tells apart. */
type CellType = "code" | "markdown" | "raw";

/** Sends the kernel a request, and gives the content of the reply, or null if the connection is lost first. */
type AskKernel = (type: string, content: object) => Promise<any>;

interface EditorOptions {
  text: string;
  type: CellType;
  readOnly: boolean;
  ask: AskKernel;
  /** Is called after each change of the text. */
  changed(): void;
}

type EditorAction = "complete" | "explain" | "comment" | "indent" | "dedent";

/** A text that takes the place of another in an editor. */
interface Change {
  from: number;
  to: number;
  insert: string;
}

/** Something that the user can do. In the name of a key, "Mod" is Ctrl, or Command on a Mac. */
interface Command {
  title: string;
  action(): unknown;
  icon?: string;
  /** The keys that work on a selected cell. */
  keys?: string[];
  /** The keys that work in an editor. */
  editing?: string[];
  /** The keys that work anywhere. */
  global?: string[];
}
