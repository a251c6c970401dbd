import { defineConfig } from "@playwright/test";
import { browserOptions } from "../support/browser";

export default defineConfig({
  testMatch: "dashboard.ts",
  outputDir: "../test-results/screenshot",
  timeout: 120_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  use: { ...browserOptions, viewport: { width: 1200, height: 750 }, deviceScaleFactor: 2 },
});
