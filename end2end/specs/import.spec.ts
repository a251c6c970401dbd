import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import {
  AMBIGUOUS_SHEET,
  button,
  confirmPassword,
  expect,
  expectToFit,
  field,
  follow,
  heading,
  headline,
  link,
  open,
  reach,
  rows,
  submit,
  test,
  unique,
  upload,
  visit,
} from "../support";

const listed = (page: Page, name: string) => page.getByRole("region", { name }).getByRole("listitem");

async function download(page: Page, label: string) {
  const [file] = await Promise.all([page.waitForEvent("download"), link(page, label).click()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

test("a sheet is previewed, imported and given back with its short links", async ({ member: page, api }) => {
  const alias = unique("poster");
  const sheet = ["url,alias", `https://example.com/a,${alias}`, "ftp://example.com/b,", "https://example.com/c,"];
  await open(page, "/");
  await follow(page, "import the links that you have");
  await expect(heading(page)).toHaveText("Import and export");
  await upload(page, "spring.csv", sheet.join("\n"));
  await reach(page, "Not imported yet");
  await expect(headline(page, "To add")).toHaveText("2");
  await expect(listed(page, "Refused rows")).toHaveText([/line 3.*http.*ftp:\/\/example\.com\/b/i]);
  await expect(listed(page, "Accepted rows")).toContainText([alias, "A new code"]);
  expect(await api.links()).toEqual([]);

  await submit(page, "Import 2 links");
  await reach(page, "Imported");
  await expect(headline(page, "Added")).toHaveText("2");
  await expect(headline(page, "Refused")).toHaveText("1");
  const { text } = await download(page, "Download the sheet with its short links");
  const shortLinks = text.match(/http:\/\/127\.0\.0\.1:\d+\/[\w-]+/g) ?? [];
  expect(text).toContain("ftp://example.com/b");
  expect(shortLinks[0]).toContain(alias);
  expect(await Promise.all(shortLinks.map((url) => visit(url)))).toEqual([
    { status: 302, location: "https://example.com/a" },
    { status: 302, location: "https://example.com/c" },
  ]);
  await follow(page, "Go to your links");
  await expect(rows(page)).toHaveCount(2);
});

for (const [order, day] of [
  ["Day first: 03/04 is 3 April", "2025-04-03"],
  ["Month first: 03/04 is March 4", "2025-03-04"],
]) {
  test(`an ambiguous date is settled in the page as ${day}`, async ({ member: page, api }) => {
    await upload(page, "dates.csv", AMBIGUOUS_SHEET);
    await reach(page, "Stopped");
    await expect(page.getByRole("alert")).toContainText("03/04/2025");
    await expect(button(page, "Import 1 link")).toBeHidden();

    await field(page, "Dates").selectOption({ label: order });
    await submit(page, "Preview again");
    await reach(page, "Not imported yet");
    await submit(page, "Import 1 link");
    await reach(page, "Imported");
    expect((await api.links()).map(({ created_at }) => created_at.slice(0, 10))).toEqual([day]);
  });
}

test("an export downloads as CSV and JSON, and adds nothing when imported", async ({ member: page, api }) => {
  const { code } = await api.create({ title: "Tea, cake" });
  await open(page, "/import");
  const [csv, json] = [await download(page, "Download CSV"), await download(page, "Download JSON")];
  expect(csv.name).toMatch(/^links-\d{4}-\d\d-\d\d\.csv$/);
  expect(csv.text).toMatch(new RegExp(`^${code},.*"Tea, cake"`, "m"));
  expect(json.name).toMatch(/\.json$/);
  expect(JSON.parse(json.text)).toMatchObject([{ code, title: "Tea, cake" }]);

  await upload(page, csv.name, csv.text);
  await reach(page, "Not imported yet");
  await expect(headline(page, "To add")).toHaveText("0");
  await expect(headline(page, "Here already")).toHaveText("1");
});

test("an update is previewed change by change, and an import is undone and redone", async ({ member: page }) => {
  const alias = unique("menu");
  await upload(page, "menu.csv", `alias,url\n${alias},https://example.com/winter`);
  await reach(page, "Not imported yet");
  await submit(page, "Import 1 link");
  await reach(page, "Imported");
  const { text } = await download(page, "Download the sheet with its short links");
  const shortLink = /http:\S+(?=,)/.exec(text)?.[0] ?? "";

  await upload(page, "later.csv", `alias,url\n${alias},https://example.com/spring`);
  await reach(page, "Not imported yet");
  await page.getByLabel("Update the links that are here").check();
  await submit(page, "Preview with these choices");
  await expect(listed(page, "Changes to links that are here")).toContainText([/winter → .*spring/]);
  await submit(page, "Update 1 link");
  await reach(page, "Imported");
  expect(await visit(shortLink)).toEqual({ status: 302, location: "https://example.com/spring" });

  await open(page, "/import");
  await button(page, "Undo").click();
  await submit(page, "Disable its links");
  await expect(listed(page, "Earlier imports")).toContainText([/menu\.csv.*Undone: 1 link disabled/]);
  expect((await visit(shortLink)).status).toBe(410);
  await submit(page, "Redo");
  await expect(listed(page, "Earlier imports")).toContainText([/1 link added/]);
  expect((await visit(shortLink)).status).toBe(302);
});

test("the ShareX configuration is JSON that shortens a URL, and is offered once", async ({ member: page, server }) => {
  await open(page, "/keys");
  await confirmPassword(page, "configure_sharex");
  await submit(page, "Make a ShareX configuration");
  const { name, text } = await download(page, "Download linkwren.sxcu");
  expect(name).toBe("linkwren.sxcu");
  const { RequestURL, Arguments } = JSON.parse(text) as { RequestURL: string; Arguments: Record<string, string> };
  expect(RequestURL).toBe(`${server.dashboard}/yourls-api.php`);

  const body = new FormData();
  for (const [key, value] of Object.entries(Arguments)) body.set(key, value.replace("{input}", "https://example.com/"));
  const { shorturl } = (await (await fetch(RequestURL, { method: "POST", body })).json()) as { shorturl: string };
  expect(await visit(shorturl)).toEqual({ status: 302, location: "https://example.com/" });

  await open(page, "/keys");
  await expect(listed(page, "Your keys")).toContainText(["ShareX"]);
  expect(await page.content()).not.toContain(Arguments.signature);
});

test("markup in a file's name and a title stays text", async ({ member: page }) => {
  const name = `<img src=x onerror=alert(1)>&amp;${"W".repeat(60)}.csv`;
  const title = `<img src=x onerror=alert(1)></script>"&amp;${"W".repeat(200)}`;
  const expectText = async (...texts: string[]) => {
    for (const text of texts) await expect(page.getByRole("main")).toContainText(text);
    await expect(page.getByRole("main").locator("img")).toHaveCount(0);
    await expectToFit(page);
  };
  await upload(page, name, `url,title\nhttps://example.com/,"${title.replaceAll('"', '""')}"\n`);
  await reach(page, "Not imported yet");
  await expectText(name, title);
  await submit(page, "Import 1 link");
  await reach(page, "Imported");
  await expectText(name, title);
  await follow(page, "Go to your links");
  await expectText(title);
  await follow(page, "Import");
  await expectText(name);
});
