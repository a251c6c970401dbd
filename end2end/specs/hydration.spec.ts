// With scripts, the dashboard is loaded once.

import type { Page } from "@playwright/test";
import {
  button,
  cases,
  choose,
  columns,
  decideWith,
  excuseLost,
  confirmPassword,
  expect,
  field,
  fill,
  follow,
  heading,
  link,
  navigate,
  notice,
  open,
  rows,
  search,
  signIn,
  ready,
  refused,
  submit,
  test,
} from "../support";

/** Opens a page, and returns the addresses of the pages that the browser loads after it. */
async function openOnce(page: Page, url: string): Promise<string[]> {
  const loaded: string[] = [];
  await open(page, url);
  page.on("request", (request) => request.isNavigationRequest() && loaded.push(request.url()));
  return loaded;
}

/** Cuts off the next post, after the server has done its work. */
async function loseNextAnswer(page: Page) {
  let isLost = false;
  await page.route("**", async (route, request) => {
    if (isLost || request.method() !== "POST") return route.continue();
    isLost = true;
    await route.fetch({ maxRedirects: 0 });
    excuseLost(page, request.url());
    await route.abort();
  });
}

const scroll = (page: Page) => page.evaluate(() => scrollY);

test("a page wakes in a browser that is never idle @script", async ({ member: page, api }) => {
  const { code } = await api.create();
  await page.addInitScript(() => (window.requestIdleCallback = () => 0));
  await page.goto("/");
  await expect(button(page, `Copy ${code}`)).toBeVisible();
});

test("links are made, found and changed with no page load @script", async ({ member: page, api }) => {
  const tea = await api.create({ title: "Green tea", tags: ["drinks"] });
  for (let made = 0; made < 25; made++) await api.create();
  const loaded = await openOnce(page, "/");
  await fill(page, { "Long URL": "example.com/greens" });
  await submit(page, "Shorten");
  await expect(rows(page).first()).toContainText("example.com/greens");
  await expect(field(page, "Long URL")).toHaveValue("");
  await follow(page, "Next page");
  await field(page, `Select ${tea.code}`).check();

  await search(page, "nothing");
  await field(page, "Search links").clear();
  await field(page, "Search links").pressSequentially("green");
  await expect(page).toHaveURL("/?q=green");
  await expect(rows(page)).toHaveText([/greens/, /Green tea/]);
  await expect(field(page, "Search links")).toBeFocused();
  await field(page, "Tag").focus();
  await choose(page, "Tag", "drinks");
  await choose(page, "Sort", "Most clicked");
  await expect(field(page, "Tag")).toBeFocused();
  await expect(page.getByText("1 selected")).toBeVisible();
  await submit(page, "Disable");
  await expect(notice(page, "Disabled 1 link.")).toBeVisible();
  await expect(field(page, `Select ${tea.code}`)).toBeChecked();

  // A search that was typed is one step back, however many keys it took.
  for (let step = 0; step < 3; step++) await navigate(page, () => page.goBack());
  await expect(page).toHaveURL(/cursor=/);
  await expect(field(page, "Search links")).toHaveValue("");
  expect(loaded).toEqual([]);
});

test("the scroll stays through an action, and Back returns to it @script", async ({ member: page, api }) => {
  const { code } = await api.create();
  for (let made = 0; made < 24; made++) await api.create();
  await open(page, "/");
  await field(page, `Select ${code}`).check();
  await button(page, "Disable").focus();
  await rows(page).last().scrollIntoViewIfNeeded();
  const before = await scroll(page);
  expect(before).toBeGreaterThan(500);
  await navigate(page, () => page.keyboard.press("Enter"));
  expect(await scroll(page)).toBe(before);
  await expect(notice(page, "Disabled 1 link.")).toBeInViewport();
  await navigate(page, () => rows(page).last().getByRole("link").first().click());
  expect(await scroll(page)).toBe(0);
  await navigate(page, () => page.goBack());
  expect(await scroll(page)).toBeCloseTo(before, -1);
});

test("a row's Copy button copies that row's link after a search @script", async ({ member: page, api }) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const [tea] = [await api.create({ title: "Tea" }), await api.create({ title: "Cake" })];
  await open(page, "/?q=cake");
  await search(page, "tea");
  await button(page, `Copy ${tea.code}`).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(tea.short_url);
});

test.describe("as an admin", () => {
  test.use({ role: "admin", settings: {} });

  test("ranges, decisions and every section need no page load @script", async ({ member: page, api }) => {
    for (let made = 0; made < 2; made++) await api.report(await api.create());
    const loaded = await openOnce(page, "/overview");
    await follow(page, "7 days");
    await expect(columns(page)).toHaveCount(7);
    await expect(link(page, "7 days")).toBeFocused();

    await navigate(page, () => page.locator(".sidebar nav a[href='/moderation']").click());
    await navigate(page, () => cases(page).first().getByRole("link").first().click());
    await decideWith(page, "d");
    await decideWith(page, "q");
    await expect(cases(page)).toHaveCount(1);

    for (const section of await page.locator(".sidebar nav a").all()) {
      await navigate(page, () => section.click());
      await expect(section).toHaveAttribute("aria-current", "page");
    }
    expect(loaded).toEqual([]);
  });

  test("a key that is pressed twice decides one case @script", async ({ member: page, api }) => {
    for (let made = 0; made < 2; made++) await api.report(await api.create());
    await open(page, "/moderation");
    await navigate(page, () => cases(page).first().getByRole("link").first().click());
    await page.clock.setFixedTime(Date.now());
    await decideWith(page, "t");
    await page.keyboard.press("t");
    await decideWith(page, "q");
    await expect(cases(page)).toHaveCount(1);
  });
});

test("a lost answer is told in place, and trying again repeats nothing @script", async ({ member: page, api }) => {
  await open(page, "/");
  await fill(page, { "Long URL": "https://example.com/once" });
  await loseNextAnswer(page);
  await button(page, "Shorten").click();
  await expect(page.getByRole("alert")).toContainText("server");
  await expect(field(page, "Long URL")).toHaveValue("https://example.com/once");
  await submit(page, "Shorten");
  expect(await api.links()).toHaveLength(1);

  await follow(page, "API keys");
  await fill(page, { Name: "Newsletter" });
  await loseNextAnswer(page);
  await confirmPassword(page, "create_key");
  await submit(page, "Create key");
  await expect(field(page, "Name")).toHaveValue("Newsletter");
  await submit(page, "Try again");
  await expect(page.getByRole("status", { name: "New API key" })).toBeVisible();
  await expect(page.getByRole("listitem").filter({ hasText: "Newsletter" })).toHaveCount(1);
  await expect(button(page, "Try again")).toBeHidden();
});

test("nothing is lost by moving on before an answer has come @script", async ({ member: page }) => {
  await open(page, "/");
  let release = () => {};
  await page.route("**", async (route, request) => {
    if (request.method() === "POST") await new Promise<void>((resolve) => (release = resolve));
    await route.continue();
  });
  const meanwhile = (name: string, act: () => Promise<void>) =>
    navigate(page, async () => {
      await Promise.all([page.waitForRequest((sent) => sent.method() === "POST"), button(page, name).click()]);
      await act();
      release();
    });
  await fill(page, { "Long URL": "example.com/first" });
  await meanwhile("Shorten", () => fill(page, { "Long URL": "example.com/second" }));
  await expect(rows(page)).toHaveText([/first/]);
  await expect(field(page, "Long URL")).toHaveValue("example.com/second");
  await expect(field(page, "Long URL")).toBeFocused();

  await rows(page).getByRole("checkbox").check();
  await meanwhile("Disable", () => field(page, "Search links").fill("first"));
  await expect(page).toHaveURL("/?q=first");
  await expect(notice(page, "Disabled 1 link.")).toBeVisible();

  await navigate(page, () => rows(page).getByRole("link").first().click());
  await follow(page, "Settings");
  await fill(page, { Title: "Sent" });
  await meanwhile("Save changes", () => fill(page, { Title: "Sent, and more" }));
  await expect(field(page, "Title")).toHaveValue("Sent, and more");

  await follow(page, "API keys");
  await fill(page, { Name: "Newsletter" });
  await confirmPassword(page, "create_key");
  await meanwhile("Create key", () => link(page, "Overview").click());
  await expect(page.getByRole("status", { name: "New API key" })).toBeVisible();
});

test("a form that was refused undoes nothing later @script", async ({ member: page, api }) => {
  const { code } = await api.create({ tags: ["kept"] });
  await open(page, `/links/${code}/settings`);
  await fill(page, { "Long URL": "report.pdf", "Tags, separated by commas": "kept, mine" });
  await refused(page, 422, () => submit(page, "Save changes"));
  await api.json("PATCH", `/links/${code}`, { tags: ["kept", "theirs"] });
  await submit(page, "Disable");
  await fill(page, { "Long URL": "example.com/report.pdf" });
  await submit(page, "Save changes");
  await expect(field(page, "Long URL")).toHaveValue("https://example.com/report.pdf");
  expect((await api.link(code)).tags.sort()).toEqual(["kept", "mine", "theirs"]);
});

test("a form outlives its session @script", async ({ member: page, account, api }) => {
  const { code } = await api.create();
  await open(page, `/links/${code}/settings`);
  await fill(page, { Title: "Kept" });
  await page.context().clearCookies();
  await submit(page, "Save changes");
  await expect(page.getByRole("alert")).toContainText("session has ended");
  const [tab] = await Promise.all([page.waitForEvent("popup"), link(page, "Sign in").click()]);
  await ready(tab);
  await signIn(tab, account);
  await submit(page, "Try again");
  expect((await api.link(code)).title).toBe("Kept");
});

test("keys lead to the search, the URL field and their own list @script", async ({ member: page, api }) => {
  await api.create();
  await open(page, "/keys");
  await decideWith(page, "c");
  await expect(heading(page)).toHaveText("Links");
  await expect(field(page, "Long URL")).toBeFocused();
  await page.keyboard.press("Escape");
  await page.keyboard.press("/");
  await expect(field(page, "Search links")).toBeFocused();
  await expect(field(page, "Search links")).toHaveValue("");
  await page.keyboard.press("Escape");
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Search");
});
