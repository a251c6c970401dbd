import type { Page } from "@playwright/test";
import {
  button,
  expect,
  expectFault,
  field,
  fill,
  link,
  navigate,
  open,
  ready,
  refuseLink,
  rows,
  signIn,
  submit,
  test,
  unique,
  visit,
} from "../support";

async function openOptions(page: Page) {
  await open(page, "/");
  await page.getByText("Alias, expiry, tags and UTM").click();
}

test("a link takes an alias, a title, tags and a preset expiry", async ({ member: page, api }) => {
  const alias = unique("Spring");
  await openOptions(page);
  await fill(page, {
    "Long URL": "example.com/sale",
    Alias: alias,
    Title: "Sale",
    "Tags, separated by commas": "a, b",
  });
  await page.getByLabel("Expires").selectOption("In 7 days");
  await submit(page, "Shorten");
  await expect(page.getByRole("status", { name: "Your new link" })).toContainText(alias);
  const made = await api.link(alias);
  expect(made).toMatchObject({ long_url: "https://example.com/sale", title: "Sale", tags: ["a", "b"] });
  expect((Date.parse(made.expires_at!) - Date.parse(made.created_at)) / 3_600_000).toBeCloseTo(168, 1);
});

test("an error stands beside its field and keeps what was typed", async ({ member: page, api }) => {
  const { code } = await api.create({ alias: unique("taken") });
  await openOptions(page);
  await fill(page, { "Long URL": "ftp://example.com/file", Title: "Kept" });
  await refuseLink(page, 422);
  await expectFault(page, "Long URL", /Only URLs that start with/);

  await fill(page, { "Long URL": "https://example.com/", Alias: code });
  await refuseLink(page, 409);
  await expectFault(page, "Alias", /is taken/);
  await expect(field(page, "Alias")).toBeFocused();
  await expect(field(page, "Title")).toHaveValue("Kept");
});

test("a slip is refused before it can be printed", async ({ member: page, api }) => {
  await open(page, "/");
  for (const [typed, advice] of [
    ["https://https://example.com/a", /https:\/\/example.com\/a/],
    ["example.com,", /Did you mean https:\/\/example.com\/\?/],
    ["report.pdf", /A file must be online/],
    ["https://example.com/a https://example.com/b", /two addresses/],
  ] as const) {
    await fill(page, { "Long URL": typed });
    await refuseLink(page, 422);
    await expectFault(page, "Long URL", advice);
    await expect(field(page, "Long URL")).toHaveValue(typed);
  }
  expect(await api.links()).toEqual([]);
});

test("a half-typed date is refused in sight, and goes with its menu entry", async ({ member: page, api }) => {
  const date = "Date and time, in UTC";
  await openOptions(page);
  await fill(page, { "Long URL": "https://example.com/" });
  await page.getByLabel("Expires").selectOption("On a date…");
  await field(page, date).pressSequentially("12");
  await refuseLink(page, 422);
  await expectFault(page, date, /date/);
  await field(page, date).pressSequentially("12");
  await page.getByLabel("Expires").selectOption("Never");
  await expect(field(page, date)).toBeHidden();
  await submit(page, "Shorten");
  expect(await api.links()).toMatchObject([{ expires_at: null }]);
});

test("what was typed outlives the session", async ({ member: page, account, api, javaScriptEnabled }) => {
  await openOptions(page);
  await fill(page, { "Long URL": "https://example.com/kept", Title: "Kept" });
  await page.context().clearCookies();
  if (javaScriptEnabled) {
    await refuseLink(page, 401);
    const [tab] = await Promise.all([page.waitForEvent("popup"), link(page, "Sign in in another tab").click()]);
    await ready(tab);
    await signIn(tab, account);
  } else {
    await submit(page, "Shorten");
    await expect(page.getByText(/session had ended/)).toBeVisible();
    await signIn(page, account);
  }
  await submit(page, "Shorten");
  expect(await api.links()).toMatchObject([{ long_url: "https://example.com/kept", title: "Kept" }]);
});

test("alias rules and availability show while typing @script", async ({ member: page, api }) => {
  const { code } = await api.create({ alias: unique("taken") });
  await openOptions(page);
  const alias = field(page, "Alias");
  await alias.pressSequentially("abc");
  await expect(alias).toHaveAccessibleDescription(/at least 8 characters/);
  await alias.fill("no spaces");
  await expect(alias).toHaveAccessibleDescription(/only the letters/);
  await alias.fill(code.toUpperCase());
  await expectFault(page, "Alias", /is taken/);
  await alias.fill(unique("free"));
  await expect(alias).toHaveAccessibleDescription(/Available/);
});

test.describe("in another time zone", () => {
  test.use({ settings: { time_zone: "Asia/Tokyo" } });

  test("an expiry date is read in the zone that its label names", async ({ member: page, api }) => {
    const date = "Date and time, in Asia/Tokyo";
    await openOptions(page);
    await expect(field(page, date)).toBeHidden();
    await page.getByLabel("Expires").selectOption("On a date…");
    await fill(page, { "Long URL": "https://example.com/", [date]: "2001-01-01T09:00" });
    await refuseLink(page, 422);
    await expectFault(page, date, /in the past/);
    await fill(page, { [date]: "2099-01-01T09:00" });
    await submit(page, "Shorten");
    expect(await api.links()).toMatchObject([{ expires_at: "2099-01-01T00:00:00Z" }]);
  });
});

test("the UTM builder leaves the rest of the URL untouched", async ({ member: page, api, javaScriptEnabled }) => {
  const tagged = "https://example.com/a%2fb?z=1&a=%7e+x&utm_source=news&utm_medium=email#top";
  await openOptions(page);
  await expect(page.getByText("A query added to the short link itself is dropped")).toBeVisible();
  await fill(page, { "Long URL": "https://example.com/a%2fb?z=1&a=%7e+x#top", Source: "news", Medium: "email" });
  await expect(page.getByText(`Visitors go to ${tagged}`)).toBeVisible({ visible: javaScriptEnabled });
  await submit(page, "Shorten");
  const [made] = await api.links();
  expect(await visit(made.short_url)).toEqual({ status: 302, location: tagged });
});

test("the bookmarklet opens the form filled in @script", async ({ member: page, destination }) => {
  await open(page, "/account");
  const bookmarklet = await link(page, "Shorten with Linkwren").getAttribute("href");
  await page.goto(`${destination}/article?a=1&b=2`);
  const [form] = await Promise.all([
    page.waitForEvent("popup"),
    page.evaluate((href) => location.assign(href), bookmarklet!),
  ]);
  await expect(field(form, "Long URL")).toHaveValue(`${destination}/article?a=1&b=2`);
  await expect(field(form, "Title")).toHaveValue("Tea & cake");
});

test("the bookmarklet's address survives signing in", async ({ page, account, api }) => {
  await open(page, `/?${new URLSearchParams({ url: "https://example.com/?a=1&b=2", title: "Tea & cake" })}`);
  await signIn(page, account);
  await submit(page, "Shorten");
  expect(await api.links()).toMatchObject([{ long_url: "https://example.com/?a=1&b=2", title: "Tea & cake" }]);
});

test("a double submit makes one link, and a new form makes another", async ({ member: page, server }) => {
  await open(page, "/");
  await fill(page, { "Long URL": "https://example.com/twice" });
  const [sent] = await Promise.all([page.waitForRequest((sent) => sent.method() === "POST"), submit(page, "Shorten")]);
  // A browser may drop the first of two quick submits, so the second is replayed to be sure that both arrive.
  const headers = { origin: server.dashboard, "content-type": "application/x-www-form-urlencoded" };
  const fields = new URLSearchParams(sent.postData() ?? "");
  fields.set("_action", "create_link");
  const again = await page.request.post("/", { headers, data: fields.toString() });
  expect(again.url()).toBe(page.url());
  await open(page, "/");
  await expect(rows(page)).toHaveCount(1);

  await fill(page, { "Long URL": "https://example.com/twice" });
  await submit(page, "Shorten");
  await expect(rows(page)).toHaveCount(2);
});

test("paste, Enter, Enter copies the new link @script", async ({ member: page, api }) => {
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const older = await api.create();
  await open(page, "/");
  await expect(field(page, "Long URL")).toBeFocused();
  await page.keyboard.insertText("https://example.com/copied");
  await navigate(page, () => page.keyboard.press("Enter"));
  await expect(button(page, "Copy the new link")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(button(page, "Copied the new link")).toBeVisible();
  expect(await clipboard()).toBe((await api.links())[0].short_url);

  await button(page, `Copy ${older.code}`).click();
  await expect.poll(clipboard).toBe(older.short_url);
});

test("no control is offered that would need a script @no-script", async ({ member: page, api }) => {
  await api.create();
  await open(page, "/");
  await expect(page.getByText("Tick links to change several")).toBeVisible();
  await expect(page.getByRole("button", { name: "Copy" })).toHaveCount(0);
  await expect(field(page, "Select all on this page")).toBeHidden();
});

test.describe("with a creation limit", () => {
  test.use({ settings: { create_per_minute: "1" } });

  test("the dashboard shares the API's allowance", async ({ member: page, api }) => {
    await api.create();
    await open(page, "/");
    await fill(page, { "Long URL": "https://example.com/more" });
    await refuseLink(page, 429);
    await expect(page.getByRole("alert")).toContainText("a minute");
    await expect(field(page, "Long URL")).toHaveValue("https://example.com/more");
  });
});
