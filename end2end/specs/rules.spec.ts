import type { Page } from "@playwright/test";
import {
  audit,
  button,
  expect,
  expectFault,
  field,
  fill,
  follow,
  heading,
  notice,
  open,
  refused,
  submit,
  test,
  visit,
} from "../support";

const IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1";
const sentences = (page: Page) => page.locator(".rule > div:first-of-type");
const unfold = (page: Page, summary: string) => page.locator("summary").getByText(summary).click();

test("rules are added, tried, put in order, edited and removed", async ({ member: page, api }) => {
  const made = await api.create();
  await open(page, `/links/${made.code}`);
  await follow(page, "Rules");
  await unfold(page, "Send phones to their app stores");
  await fill(page, { "App Store, for iOS": "example.com/ios", "Google Play, for Android": "example.com/play" });
  await submit(page, "Add app stores");
  expect((await visit(made.short_url, { "user-agent": IPHONE })).location).toBe("https://example.com/ios");

  await unfold(page, "Add a rule of your own");
  await field(page, "iOS").check();
  await fill(page, { Countries: "Atlantis", "Goes to": "example.com/se" });
  await refused(page, 422, () => submit(page, "Add rule"));
  await expectFault(page, "Countries", /is not a country/);
  await expect(field(page, "iOS")).toBeChecked();
  await fill(page, { Countries: "Sweden" });
  await submit(page, "Add rule");
  await expect(sentences(page).nth(2)).toContainText("Never reached: rule 1");
  await submit(page, "Move rule 3 up");
  await submit(page, "Move rule 2 up");
  await expect(sentences(page).first()).toHaveText("iOS in Sweden goes to https://example.com/se");

  await fill(page, { Country: "SE" });
  await submit(page, "Try it");
  await expect(notice(page, "Rule 1 decides")).toContainText("https://example.com/se");

  await follow(page, "Edit rule 1");
  await expect(field(page, "iOS")).toBeChecked();
  await fill(page, { Countries: "SE, no" });
  await submit(page, "Save rule");
  await submit(page, "Remove rule 3");
  await expect(sentences(page)).toHaveText([/^iOS in Sweden or Norway/, /^iOS goes/, /^Everyone else goes/]);
});

test("a split is made and ended, and a stale page changes nothing", async ({ member: page, api }) => {
  const made = await api.create();
  await open(page, `/links/${made.code}/rules`);
  await unfold(page, "Split the rest");
  await fill(page, { "URL of side 2": "example.com/b", "Weight of side 1": "3" });
  await submit(page, "Save split");
  await expect(sentences(page)).toContainText("25% to https://example.com/b");
  await submit(page, "Forward it");
  expect((await visit(`${made.short_url}?a=1`)).location).toMatch(/\?a=1$/);

  await open(page, `/links/${made.code}/rules`);
  await api.json("PATCH", `/links/${made.code}`, { rules: [{ when: { system: ["iOS"] }, long_url: made.long_url }] });
  await unfold(page, "Change the split");
  await refused(page, 409, () => submit(page, "End the split"));
  await expect(page.getByRole("alert")).toContainText("changed after this page was loaded");
  await open(page, `/links/${made.code}/rules`);
  await unfold(page, "Change the split");
  await submit(page, "End the split");
  await expect(sentences(page).last()).toContainText("Everyone else goes to");
});

test("a visitor gives the password, and uses the one click", async ({ member: page, api, server, anotherBrowser }) => {
  const [made, visitor] = [await api.create({ long_url: `${server.dashboard}/login` }), await anotherBrowser()];
  await open(page, `/links/${made.code}/settings`);
  await unfold(page, "Start, click limit, password and fallback");
  await fill(page, { "Click limit": "1", Password: "tulip" });
  await submit(page, "Save access");
  await expect(notice(page, "Saved the click limit and password.")).toBeVisible();
  await expect(field(page, "Password")).toHaveValue("");

  await open(visitor, made.short_url);
  await fill(visitor, { Password: "rose" });
  await refused(visitor, 403, () => submit(visitor, "Open the link"));
  await expectFault(visitor, "Password", /not the password/);
  await fill(visitor, { Password: "tulip" });
  await submit(visitor, "Open the link");
  await expect(visitor).toHaveURL(`${server.dashboard}/login`);
  await refused(visitor, 410, () => open(visitor, made.short_url));
  await expect(heading(visitor)).toHaveText("This link is used up");
});

test("the lock is offered beside the QR code, and leaves only the title and tags", async ({ member: page, api }) => {
  const made = await api.create();
  await open(page, `/links/${made.code}/qr`);
  await submit(page, "Lock link");
  await follow(page, "Settings");
  await expect(field(page, "Long URL").or(button(page, "Delete"))).toHaveCount(0);
  await fill(page, { Title: "Poster" });
  await submit(page, "Save changes");
  await expect(notice(page, "Saved the title.")).toBeVisible();
  await submit(page, "Unlock");
  await expect(field(page, "Long URL")).toHaveValue("https://example.com/");
});

test("a site move is previewed, applied and undone", async ({ member: page, api }) => {
  const moved = await api.create({ long_url: "https://old.example.com/a" });
  await api.create({ long_url: "https://old.example.com/b", locked: true });
  await open(page, "/");
  await follow(page, "Find and replace in these destinations");
  await fill(page, { Find: "//old.", "Replace with": "//new." });
  await submit(page, "Preview");
  await expect(page.getByRole("list", { name: "Changes" })).toContainText("This link is locked");
  await submit(page, "Change 1 link");
  await expect(notice(page, "Changed 1 link. Skipped: 1.")).toBeVisible();
  expect((await visit(moved.short_url)).location).toBe("https://new.example.com/a");
  await submit(page, "Undo");
  await expect(notice(page, "Changed 1 link back.")).toBeVisible();
  expect((await visit(moved.short_url)).location).toBe(moved.long_url);
});

test("axe-core finds nothing serious on rules, replacements and the password page @script", async ({
  member: page,
  api,
}) => {
  const rule = { when: { system: ["iOS"] }, long_url: "https://example.com/ios" };
  const made = await api.create({ rules: [rule, rule] });
  await open(page, `/links/${made.code}/rules?device=iPad`);
  await unfold(page, "Add a rule of your own");
  await unfold(page, "Split the rest");
  await audit(page);
  await open(page, "/replace");
  await fill(page, { Find: "/ios", "Replace with": "/apple" });
  await submit(page, "Preview");
  await audit(page);
  await api.json("PATCH", `/links/${made.code}`, { password: "tulip" });
  await open(page, made.short_url);
  await audit(page);
});
