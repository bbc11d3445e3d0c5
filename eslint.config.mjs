import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 100],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["analyzer/**/*.js"], languageOptions: { globals: globals.browser } },
  // These run under Node.js, and hand functions to a browser.
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
