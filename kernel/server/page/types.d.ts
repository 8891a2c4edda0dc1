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
