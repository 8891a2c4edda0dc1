// ESLint's settings. .ci/scripts runs it.
const { recommended } = require("@eslint/js").configs;

module.exports = [{
  files: ["**/*.js"],
  languageOptions: { sourceType: "script" },
  rules: {
    ...recommended.rules,
    // The files of a figure share one scope. The TypeScript compiler sees them together, and finds undefined names.
    "no-undef": "off",
    "no-unused-vars": ["error", { vars: "local", ignoreRestSiblings: true }],
    // A figure joins the lines of its scripts, so these two keep the code working.
    "semi": "error",
    "line-comment-position": ["error", { position: "above" }],
    "eqeqeq": "error",
    "max-len": ["error", { code: 120 }],
    "no-var": "error",
    "prefer-const": ["error", { ignoreReadBeforeAssign: true }],
  },
}, {
  files: ["kernel/server/page/*.js"],
  languageOptions: { sourceType: "module" },
  rules: {
    // One idea to a line.
    "one-var": ["error", { initialized: "never" }],
    "no-sequences": ["error", { allowInParentheses: false }],
    "no-cond-assign": ["error", "always"],
    "no-unused-expressions": "error",
    // The page reads the control characters of terminals.
    "no-control-regex": "off",
  },
}];
