// Shlink's own SDK, through each of its methods.

import * as http from "node:http";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import type { ShlinkApiClient as Contract, ShlinkRedirectRuleData } from "@shlinkio/shlink-js-sdk/api-contract";
import { NodeHttpClient } from "@shlinkio/shlink-js-sdk/node";
import { expect, test as base, visit } from "../support";

const test = base.extend<{ shlink: Contract }>({
  shlink: ({ server, api }, use) =>
    use(new ShlinkApiClient(new NodeHttpClient(http), { baseUrl: `http://127.0.0.1:${server.port}`, apiKey: api.key })),
});

test.use({ role: "admin", settings: { shlink_on_short_hosts: "true", country_header: "x-country" } });

const longUrl = "https://example.com/page?a=1";
const problem = (name: string, status: number) => ({ type: `https://shlink.io/api/error/${name}`, status });

test("links and their rules @script", async ({ shlink }) => {
  expect(await shlink.health()).toMatchObject({ status: "pass" });
  await expect(shlink.mercureInfo()).rejects.toMatchObject(problem("mercure-not-configured", 501));
  const validUntil = "2090-01-01T00:00:00+00:00";
  const made = await shlink.createShortUrl({ longUrl, customSlug: "spring", title: "Spring", validUntil });
  expect(made).toMatchObject({ shortCode: "spring", domain: null, forwardQuery: true, meta: { validUntil } });
  expect(await shlink.getShortUrl(made)).toEqual(made);
  expect((await visit(`${made.shortUrl}?b=2`)).location).toBe(`${longUrl}&b=2`);
  const changed = await shlink.updateShortUrl(made, { title: null, validUntil: null, forwardQuery: false });
  expect(changed).toMatchObject({ title: null, forwardQuery: false, meta: { validUntil: null } });

  const sent = { longUrl: "https://example.com/other", title: "A page", findIfExists: true };
  const { shortCode } = await shlink.createShortUrl(sent);
  expect(await shlink.createShortUrl({ ...sent, title: "Its new title" })).toMatchObject({ shortCode });
  const page = await shlink.listShortUrls({
    itemsPerPage: 1,
    page: "2",
    orderBy: { field: "dateCreated", dir: "ASC" },
  });
  expect(page).toMatchObject({ data: [{ shortCode }], pagination: { pagesCount: 2, totalItems: 2 } });

  const rule: ShlinkRedirectRuleData = {
    longUrl: "https://example.com/se",
    conditions: [
      { type: "device", matchKey: null, matchValue: "desktop" },
      { type: "geolocation-country-code", matchKey: null, matchValue: "SE" },
    ],
  };
  await shlink.setShortUrlRedirectRules(made, { redirectRules: [rule] });
  const rules = { defaultLongUrl: longUrl, redirectRules: [{ ...rule, priority: 1 }] };
  expect(await shlink.getShortUrlRedirectRules(made)).toEqual(rules);
  expect((await visit(made.shortUrl, { "x-country": "SE" })).location).toBe(rule.longUrl);

  await shlink.deleteShortUrl(made);
  await expect(shlink.getShortUrl(made)).rejects.toMatchObject(problem("short-url-not-found", 404));
  const again = shlink.createShortUrl({ longUrl, customSlug: "spring" });
  await expect(again).rejects.toMatchObject(problem("non-unique-slug", 400));
  const short = shlink.createShortUrl({ longUrl, customSlug: "seven77" });
  await expect(short).rejects.toHaveProperty("detail", expect.stringContaining("free aliases"));
});

test("tags and domains @script", async ({ shlink }) => {
  await shlink.createShortUrl({ longUrl, tags: ["a", "b", "c"] });
  await shlink.editTag({ oldName: "a", newName: "z" });
  await expect(shlink.editTag({ oldName: "b", newName: "z" })).rejects.toMatchObject(problem("tag-conflict", 409));
  await shlink.deleteTags(["c", "never"]);
  expect((await shlink.listTags()).data).toEqual(["b", "z"]);

  const redirects = { baseUrlRedirect: longUrl, regular404Redirect: null, invalidShortUrlRedirect: null };
  expect(await shlink.editDomainRedirects({ domain: "127.0.0.1", ...redirects })).toEqual(redirects);
  expect((await shlink.listDomains()).data).toEqual([{ domain: "127.0.0.1", isDefault: true, redirects }]);
});

test("visits @script", async ({ shlink, api }) => {
  const made = await shlink.createShortUrl({ longUrl, tags: ["a"] });
  await visit(made.shortUrl, { "user-agent": "curl/8.0" });
  await visit(made.shortUrl, { "x-country": "SE", referer: "https://news.example/private" });
  const summary = { total: 2, nonBots: 1, bots: 1 };
  const everyone = async () => (await shlink.getNonOrphanVisits()).pagination.totalItems;
  await expect.poll(everyone, { timeout: 45_000 }).toBe(2);

  expect((await api.link(made.shortCode)).clicks).toBe(summary.nonBots);
  expect((await shlink.getShortUrl(made)).visitsSummary).toEqual(summary);
  expect((await shlink.getVisitsOverview()).nonOrphanVisits).toEqual(summary);
  expect((await shlink.tagsStats()).data).toEqual([{ tag: "a", shortUrlsCount: 1, visitsSummary: summary }]);
  const person = { referer: "https://news.example/", visitLocation: { countryName: "Sweden", cityName: "" } };
  expect((await shlink.getShortUrlVisits(made, { excludeBots: true })).data).toMatchObject([person]);
  expect((await shlink.getTagVisits("a", { page: 2, itemsPerPage: 1 })).data).toMatchObject([{ potentialBot: true }]);
  expect((await shlink.getDomainVisits("DEFAULT")).data).toHaveLength(2);
  expect((await shlink.getDomainVisits("DEFAULT", { endDate: "2020-01-01T00:00:00+01:00" })).data).toEqual([]);
  expect((await shlink.getOrphanVisits()).data).toEqual([]);
  await expect(shlink.deleteShortUrlVisits(made)).rejects.toMatchObject(problem("forbidden", 403));
  await expect(shlink.deleteOrphanVisits()).rejects.toMatchObject(problem("forbidden", 403));
});
