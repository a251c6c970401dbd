import { defineConfig } from "@playwright/test";
import { browserOptions } from "./support/browser";

export default defineConfig({
  testDir: "specs",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 60_000,
  // A click may take 5 s to be counted.
  expect: { timeout: 10_000 },
  reporter: "list",
  use: { ...browserOptions, screenshot: "only-on-failure", actionTimeout: 10_000 },
  projects: [
    { name: "script", grepInvert: /@no-script/ },
    { name: "no-script", grepInvert: /@script/, use: { javaScriptEnabled: false } },
  ],
});
