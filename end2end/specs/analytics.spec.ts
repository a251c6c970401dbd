import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import {
  addHistory,
  button,
  columns,
  expect,
  follow,
  heading,
  headline,
  hours,
  link,
  open,
  ranked,
  refused,
  rows,
  share,
  submit,
  test,
  visit,
} from "../support";

const CURL = "curl/8.5.0";
const IPHONE =
  "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";

async function downloadCsv(page: Page) {
  await page.getByText("CSV", { exact: true }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Days and breakdowns").click()]);
  const lines = (await readFile(await download.path(), "utf8")).trimEnd().split("\n");
  return { name: download.suggestedFilename(), lines };
}

test.describe("with a past, behind a proxy that names the country", () => {
  test.use({ settings: { country_header: "CF-IPCountry" } });

  test("the headlines give their change from the period before", async ({ member: page, api, server }) => {
    const made = await api.create();
    const on = (daysAgo: number, visitors: number[], user_agent?: string) =>
      visitors.map((visitor) => ({ link: made, daysAgo, visitor, user_agent }));
    const [before, since] = [on(10, [1, 2, 3, 4]), [...on(4, [1, 1, 2]), ...on(2, [1, 2, 2])]];
    await addHistory(server, [...before, ...since, ...on(10, [9], CURL), ...on(2, [9], CURL)]);

    await open(page, `/links/${made.code}?range=7`);
    await expect(headline(page, "Clicks")).toHaveText(["6", "Up 50%"]);
    await expect(headline(page, "Unique visitors")).toHaveText(["2", "Down 50%"]);
    await expect(headline(page, "Bots filtered")).toHaveText(["1", "No change"]);
    await follow(page, "30 days");
    await expect(headline(page, "Clicks")).toHaveText(["10", "Up from 0"]);
    await expect(headline(page, "Unique visitors")).toHaveText(["4", "Up from 0"]);
  });

  test("cards rank where clicks came from, and on what", async ({ member: page, api }) => {
    const made = await api.create();
    const phone = { "user-agent": IPHONE, "cf-ipcountry": "DE", referer: "https://news.example.com/item?id=1" };
    await visit(made.short_url, phone);
    await visit(made.short_url, phone);
    await visit(made.short_url, { "cf-ipcountry": "GB" });
    await api.counted(made, 3);

    await open(page, `/links/${made.code}`);
    await expect(ranked(page, "Countries")).toHaveText([/^Germany\s*2$/, /^United Kingdom\s*1$/]);
    await expect(ranked(page, "Referrers")).toHaveText([/^news\.example\.com\s*2$/, /^Direct\s*1$/]);
    await expect(ranked(page, "Devices")).toHaveText([/^Mobile\s*2$/, /^Desktop\s*1$/]);
    await expect(ranked(page, "Browsers")).toHaveText([/^Safari\s*2$/, /^Chrome\s*1$/]);
    await expect(ranked(page, "Systems")).toHaveText([/^iOS\s*2$/, /^Linux\s*1$/]);
  });
});

test("a long card folds its tail away", async ({ member: page, api }) => {
  const made = await api.create();
  for (let site = 0; site < 10; site++) await visit(made.short_url, { referer: `https://site-${site}.example/` });
  await api.counted(made, 10);
  await open(page, `/links/${made.code}`);
  await expect(ranked(page, "Referrers")).toHaveCount(8);
  await page.getByText("Show the rest").filter({ visible: true }).click();
  await expect(ranked(page, "Referrers")).toHaveCount(10);
});

test("curl gets its redirect, and shows as a bot and not a click", async ({ member: page, api }) => {
  const made = await api.create();
  expect(await visit(made.short_url, { "user-agent": CURL })).toEqual({ status: 302, location: made.long_url });
  await api.click([made, 2]);
  await open(page, `/links/${made.code}`);
  await expect(headline(page, "Clicks").first()).toHaveText("2");
  await expect(headline(page, "Bots filtered").first()).toHaveText("1");
  await expect(ranked(page, "Bots")).toHaveText([/^Tools, such as curl\s*1$/]);
  await expect(ranked(page, "Browsers")).toHaveText([/^Chrome\s*2$/]);
});

test("the last 48 hours show by the hour", async ({ member: page, api }) => {
  const made = await api.create();
  await api.click([made, 3]);
  await open(page, `/links/${made.code}`);
  await expect(hours(page)).toHaveCount(48);
  await hours(page).first().hover();
  await expect(hours(page).first().getByText("0 clicks")).toBeVisible();
  await expect(hours(page).first()).toHaveAccessibleName(/\d\d:00 UTC: 0 clicks$/);
  // The hour may have turned since the first click.
  const latest = (await hours(page).locator("strong").allTextContents()).slice(-2);
  expect(parseInt(latest[0]) + parseInt(latest[1])).toBe(3);
});

test("the range on show downloads as CSV, for a link or a tag", async ({ member: page, api }) => {
  const [poster, flyer] = [await api.create({ tags: ["print"] }), await api.create({ tags: ["print"] })];
  await visit(poster.short_url, { "user-agent": CURL });
  await api.click([poster, 2], [flyer, 3], [await api.create(), 4]);

  for (const [path, subject, clicks] of [
    [`/links/${poster.code}?range=7`, poster.code, 2],
    ["/overview?range=7&tag=print", "print", 5],
  ] as const) {
    await open(page, path);
    const { name, lines } = await downloadCsv(page);
    const days = lines.filter((line) => line.startsWith("day,")).map((line) => line.split(",")[1]);
    expect(days).toHaveLength(7);
    expect(name).toBe(`clicks-${subject}-${days[0]}-to-${days[6]}.csv`);
    expect(lines.slice(0, 2)).toEqual([
      "breakdown,name,clicks,bots,unique_visitors",
      `total,${days[0]} to ${days[6]},${clicks},1,${clicks}`,
    ]);
    expect(lines).toEqual(expect.arrayContaining([`browser,Chrome,${clicks},,`, "bot kind,tool,,1,"]));
  }
});

test("a share link shows the figures to anyone, until revoked", async ({ member: page, api, anotherBrowser }) => {
  const made = await api.create({ title: "Poster", long_url: "https://example.com/unannounced" });
  await api.click([made, 2]);
  const [url, colleague] = [await share(page, made.code), await anotherBrowser()];
  await open(colleague, url);
  await expect(heading(colleague)).toContainText(made.code);
  await follow(colleague, "7 days");
  await expect(columns(colleague)).toHaveCount(7);
  await expect(headline(colleague, "Clicks").first()).toHaveText("2");
  expect((await downloadCsv(colleague)).lines).toContain("referrer,direct,2,,");
  await expect(link(colleague, "Settings")).toHaveCount(0);
  expect(await colleague.content()).not.toContain("unannounced");

  // Left open, the page would meet the refusal first, in a refresh of its own.
  await colleague.goto("about:blank");
  await submit(page, "Revoke the share link");
  await expect(button(page, "Make a share link")).toBeVisible();
  expect(await share(page, made.code)).not.toBe(url);
  await refused(colleague, 404, () => open(colleague, url));
  expect((await colleague.request.get(`${url}/stats.csv`)).status()).toBe(404);
});

test.describe("without a reload @script", () => {
  test("new clicks appear in a link's figures", async ({ member: page, api }) => {
    const made = await api.create();
    await open(page, `/links/${made.code}?range=7`);
    await expect(page.getByText("No clicks yet")).toBeVisible();
    await page.getByText("Show as a table").first().click();
    await visit(made.short_url);
    await expect(headline(page, "Clicks")).toHaveText(["1", "Up from 0"]);
    await expect(page.getByText("No clicks yet")).toBeHidden();
    await expect(columns(page).last()).toHaveAccessibleName(/: 1 click$/);
    await expect(ranked(page, "Browsers")).toHaveText([/^Chrome\s*1$/]);
    const today = page.getByRole("table", { name: "Clicks over time" }).getByRole("row").last();
    await expect(today.getByRole("cell")).toHaveText(["1", "0"]);
    await expect(columns(page).and(page.locator("[tabindex='0']"))).toHaveCount(1);
  });

  test("the focus keeps its place in a chart", async ({ member: page, api }) => {
    const made = await api.create();
    await open(page, "/overview?range=7");
    await columns(page).last().focus();
    await page.keyboard.press("ArrowLeft");
    await visit(made.short_url);
    await expect(ranked(page, "Top links")).toContainText([made.code]);
    await expect(columns(page).nth(5)).toBeFocused();
    await page.keyboard.press("ArrowLeft");
    await expect(columns(page).nth(4)).toBeFocused();
    await page.keyboard.press("Tab");
    await expect(columns(page).last()).toHaveAccessibleName(/: 1 click$/);
  });

  test("the list counts on, and keeps what is typed and ticked", async ({ member: page, api }) => {
    const made = await api.create();
    await open(page, "/");
    await rows(page).getByRole("checkbox").check();
    await page.getByLabel("Long URL").fill("example.com/half");
    await visit(made.short_url);
    await expect(rows(page)).toContainText(["1 click"]);
    await expect(rows(page).getByRole("checkbox")).toBeChecked();
    await expect(page.getByLabel("Long URL")).toHaveValue("example.com/half");
  });
});
