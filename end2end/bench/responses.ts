// How soon the dashboard shows a result, for an account of 100,000 links. Set LINKWREN to a release binary.

import { writeFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { cases, choose, decideWith, expect, navigate, open, search, test } from "../support";

const LINKS = 100_000;
const ROUNDS = 15;
const FILTER_GOAL_MS = 150;
const CASE_GOAL_MS = 100;

/** By the page's own clock: from the key or the input, until the frame with the result is drawn. */
async function timed(page: Page, act: () => Promise<void>): Promise<number> {
  const watch = await page.evaluateHandle(() => ({
    took: new Promise<number>((resolve) => {
      let began = 0;
      for (const name of ["input", "keydown"]) {
        addEventListener(name, ({ timeStamp }) => (began ||= timeStamp), { capture: true, once: true });
      }
      new MutationObserver((_, observer) => {
        if (document.documentElement.hasAttribute("data-busy")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
      }).observe(document.documentElement, { attributeFilter: ["data-busy"] });
    }),
  }));
  await act();
  return watch.evaluate(({ took }) => took);
}

async function report(name: string, goal: number, round: () => Promise<number>) {
  const times: number[] = [];
  while (times.length < ROUNDS) times.push(await round());
  const median = times.sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(`${name}: median ${median.toFixed(0)} ms, slowest ${times[ROUNDS - 1].toFixed(0)} ms, goal ${goal} ms`);
  expect.soft(median, name).toBeLessThanOrEqual(goal);
}

test.use({ role: "admin", settings: {} });

test("filters and cases", async ({ member: page, server, account, api }, info) => {
  const row = (at: number) =>
    `code-${at},https://site-${at % 1000}.example.com/articles/${at},Article ${at},${at % 100 ? "common" : "rare"}\n`;
  await writeFile(
    info.outputPath("links.csv"),
    ["code,long_url,title,tags\n", ...Array.from({ length: LINKS }, (_, at) => row(at))].join(""),
  );
  await server.cli(["import", info.outputPath("links.csv"), "--owner", account.email]);

  const filters: Record<string, () => Promise<void>> = {
    "A tag on 1% of the links": () => choose(page, "Tag", "rare"),
    "A tag on the rest": () => choose(page, "Tag", "common"),
    "Most clicked": () => choose(page, "Sort", "Most clicked"),
    "A status that no link has": () => choose(page, "Status", "Expired"),
    "A search that one old link matches": () => search(page, "site-7.example.com/articles/7007"),
  };
  for (const [name, filter] of Object.entries(filters)) {
    await report(name, FILTER_GOAL_MS, () => open(page, "/").then(() => timed(page, filter)));
  }

  for (let at = 0; at < 4 * ROUNDS; at++) await api.report(await api.link(`code-${at}`));
  await open(page, "/moderation");
  await navigate(page, () => cases(page).first().getByRole("link").first().click());
  for (const [name, key] of Object.entries({
    "Next case": "n",
    "Dismiss, and the next case": "d",
    "Take down, and the next case": "t",
  })) {
    await report(name, CASE_GOAL_MS, () => timed(page, () => decideWith(page, key)));
  }
});
