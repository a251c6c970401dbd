// Makes the README's picture from the running product.

import path from "node:path";
import { expect, open, rows, startSession, test, type Link } from "../support";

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

test.use({ settings: { short_url: "https://go.example.com" } });

test("docs/dashboard.png", async ({ page, server }) => {
  const account = await server.addAccount("admin", { email: "admin@example.com", password: "a long enough password" });
  const api = await server.apiFor(account);
  const plan: [Link, number][] = [];
  for (const { clicks, ...link } of LINKS) {
    const made = await api.create(link);
    // Any host but the dashboard's is the short host, so the clicks stay on loopback.
    plan.push([{ ...made, short_url: `http://127.0.0.1:${server.port}/${made.code}` }, clicks]);
  }
  await api.click(...plan);

  await startSession(page, server.dashboard, account);
  await open(page, "/");
  await expect(rows(page)).toHaveCount(LINKS.length);
  await page.screenshot({ path: path.join(import.meta.dirname, "../../docs/dashboard.png") });
});
