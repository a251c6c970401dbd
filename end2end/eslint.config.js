import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig({ ignores: ["test-results"] }, js.configs.recommended, {
  files: ["**/*.ts"],
  extends: [ts.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  rules: {
    // Playwright reads a fixture's needs from its first parameter, which must be a pattern even when empty.
    "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }],
    "no-restricted-properties": [
      "error",
      { property: "waitForTimeout", message: "Wait for what should happen, not for a time." },
      { object: "test", property: "skip", message: "Tag a test @script to keep it from the no-script project." },
    ],
  },
});
