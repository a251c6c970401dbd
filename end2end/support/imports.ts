import { expect, type Page } from "@playwright/test";
import { field, open, ready, submit } from "./pages";

/** Its date is 3 April or 4 March. */
export const AMBIGUOUS_SHEET = "url,created\nhttps://example.com/,03/04/2025\n";

/** Sends a file from the import page. What follows may be a page of progress, so wait with `reach`. */
export async function upload(page: Page, name: string, content: string) {
  await open(page, "/import");
  await field(page, "File").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
  await submit(page, "Upload and preview");
}

/** Waits until an upload's page, which reloads itself while there is work, has come to rest at a stage. */
export async function reach(page: Page, stage: "Not imported yet" | "Imported" | "Stopped") {
  await expect(page).toHaveTitle(new RegExp(`^${stage}: `), { timeout: 30_000 });
  await ready(page);
}
