import { defineConfig } from "@playwright/test";
import { browserOptions } from "../support/browser";

export default defineConfig({
  testMatch: "responses.ts",
  outputDir: "../test-results/bench",
  timeout: 600_000,
  reporter: "list",
  use: browserOptions,
});
