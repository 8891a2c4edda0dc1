// Downloads that the server has to prepare.
import { encode, nameOf, request, withTicket } from "./api.js";
import { download, el, notice } from "./dom.js";

/**
 * Downloads a file as it is, or a folder as a ZIP archive.
 * @param {string} path
 * @param {boolean} isFolder
 */
export async function downloadPath(path, isFolder) {
  const address = await withTicket(`/files/${encode(path)}`);
  el("a", { href: isFolder ? `${address}&zip` : address, download: nameOf(path) }).click();
}

/**
 * Downloads a notebook as one HTML page, with the outputs that it has.
 * @param {string} path
 * @param {NotebookData} content
 */
export async function downloadPage(path, content) {
  const { html, warnings } = await request("POST", `export/${encode(path)}`, { content });
  download(nameOf(path).replace(/(\.\w+)?$/, ".html"), html);
  const remark = warnings.length ? `The page is not complete: ${warnings.join("; ")}.` : "";
  notice("export", remark, { Close: () => notice("export") });
}
