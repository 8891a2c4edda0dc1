// ESLint's settings for the scripts of figures. .ci/scripts runs it.
const { recommended } = require("@eslint/js").configs;

module.exports = [{
  files: ["**/*.js"],
  languageOptions: { sourceType: "script" },
  rules: {
    ...recommended.rules,
    // The files of a figure share one scope. The TypeScript compiler sees them together, and finds undefined names.
    "no-undef": "off",
    "no-unused-vars": ["error", { vars: "local" }],
    // A figure joins the lines of its scripts, so these two keep the code working.
    "semi": "error",
    "line-comment-position": ["error", { position: "above" }],
    "eqeqeq": "error",
    "max-len": ["error", { code: 120 }],
    "no-var": "error",
    "prefer-const": ["error", { ignoreReadBeforeAssign: true }],
  },
}];
