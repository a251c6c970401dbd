// Makes the README's pictures from the running product.

import path from "node:path";
import { addHistory, expect, open, rows, startSession, test, type Link, type PastClick } from "../support";

const LINKS = [
  { clicks: 38, title: "Support handbook", long_url: "https://docs.example.com/handbook/support", tags: ["docs"] },
  {
    clicks: 164,
    alias: "we-are-hiring",
    title: "Open roles",
    long_url: "https://example.com/careers",
    tags: ["social"],
  },
  {
    clicks: 291,
    alias: "meetup-slides",
    title: "Meetup slides",
    long_url: "https://example.com/talks/caching.pdf",
    tags: ["events", "print"],
  },
  { clicks: 87, title: "Release notes", long_url: "https://example.com/blog/release-notes", tags: ["newsletter"] },
  {
    clicks: 1248,
    alias: "spring-sale",
    title: "Spring sale",
    long_url: "https://shop.example.com/sale?utm_source=newsletter",
    tags: ["campaign", "newsletter"],
  },
  {
    clicks: 512,
    alias: "get-the-app",
    title: "Download page",
    long_url: "https://example.com/download",
    tags: ["print"],
  },
];

/** Each link's clicks by day, in proportion, from today backwards. */
const TRENDS = [
  [3, 2, 4, 3, 1, 1, 3, 4, 3, 4, 2, 1, 1, 3],
  [2, 3, 3, 5, 4, 7, 9, 6, 2, 1, 2, 1, 1, 1],
  [1, 1, 2, 2, 4, 7, 16, 3, 1, 0, 0, 0, 0, 0],
  [4, 6, 9, 2, 1, 1, 1, 2, 3, 7, 2, 1, 1, 1],
  [14, 12, 13, 9, 10, 7, 5, 6, 4, 3, 3, 2, 1, 1],
  [6, 7, 5, 6, 8, 7, 4, 5, 6, 4, 5, 6, 3, 4],
];

test.use({ settings: { short_url: "https://go.example.com" } });

test("docs/dashboard.png and docs/team.png", async ({ page, server }) => {
  const account = await server.addAccount("admin", { email: "admin@example.com", password: "a long enough password" });
  const api = await server.apiFor(account);
  const plan: [Link, number][] = [];
  const past: PastClick[] = [];
  for (const [at, { clicks, ...link }] of LINKS.entries()) {
    const made = await api.create(link);
    const whole = TRENDS[at].reduce((sum, part) => sum + part);
    const [today, ...earlier] = TRENDS[at].map((part) => Math.round((clicks * part) / whole));
    for (const [index, count] of earlier.entries()) {
      for (let visitor = 0; visitor < count; visitor++) past.push({ link: made, daysAgo: index + 1, visitor });
    }
    // Any host but the dashboard's is the short host, so the clicks stay on loopback.
    plan.push([{ ...made, short_url: `http://127.0.0.1:${server.port}/${made.code}` }, today]);
  }
  await addHistory(server, past);
  await api.click(...plan);

  await startSession(page, server.dashboard, account);
  await open(page, "/");
  await expect(rows(page)).toHaveCount(LINKS.length);
  await page.screenshot({ path: path.join(import.meta.dirname, "../../docs/dashboard.png") });

  await api.json("POST", "/workspaces", { name: "Marketing" });
  await api.json("POST", "/domains", { host: "brand.example" });
  for (const [{ code }] of plan) await api.json("PATCH", `/links/${code}`, { workspace: "Marketing" });
  await open(page, "/w/Marketing/overview");
  await page.screenshot({ path: path.join(import.meta.dirname, "../../docs/team.png") });
});
