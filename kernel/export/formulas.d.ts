// Temml's script comes before formulas.js.
declare const temml: typeof import("temml").default;
