// Sets formulas with Temml, in an exported page and in the notebook page.

/** @type {Record<string, unknown>} what the formulas so far have defined */
const texMacros = {};

/**
 * Rewrites each \newcommand as a \gdef, which lasts beyond its formula and may be repeated, as it can in Jupyter.
 * @param {string} tex
 */
function withLastingMacros(tex) {
  return tex.replace(/\\(?:re)?newcommand\s*\{?(\\[a-zA-Z]+)\}?\s*(?:\[(\d)\])?\s*(?=\{)/g, (_, name, count = 0) => {
    const parameters = Array.from({ length: count }, (_, i) => `#${i + 1}`);
    return `\\gdef${name}${parameters.join("")}`;
  });
}

/**
 * Turns the formulas that the Markdown parser has marked into MathML.
 * A formula that Temml cannot read stays as it was typed, with the reason as its tooltip.
 * @param {Element} root
 */
function setFormulas(root) {
  const formulas = root.querySelectorAll("code.tex");
  for (const formula of formulas) {
    const typed = formula.textContent;
    const displayMode = !/^\$[^$]/.test(typed);
    const tex = typed.replace(/^(\$\$?)([^]*)\1$/, "$2");
    const holder = document.createElement("span");
    try {
      temml.render(withLastingMacros(tex), holder, { displayMode, macros: texMacros, throwOnError: true });
      formula.replaceWith(...holder.childNodes);
    } catch (error) {
      formula.setAttribute("title", /** @type {Error} */ (error).message.trim());
    }
  }
  // This fills in each \ref.
  if (formulas.length) temml.postProcess(root);
}
