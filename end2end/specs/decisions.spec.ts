import { writeFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import {
  button,
  cases,
  decideWith,
  expect,
  field,
  fill,
  follow,
  heading,
  link,
  navigate,
  notice,
  open,
  openCase,
  question,
  refused,
  search,
  submit,
  test,
  visit,
} from "../support";
import type { Api, Link } from "../support/api";
import { PHONE } from "../support/browser";

test.use({
  role: "admin",
  settings: async ({}, use, info) => {
    await writeFile(info.outputPath("feed.txt"), "first.example");
    await use({ threat_feeds: info.outputPath("feed.txt"), feed_refresh_secs: "1" });
  },
});

/** Puts the links' destinations in the threat feed, and waits until it has stopped them. */
async function list(api: Api, ...links: Link[]) {
  await writeFile(test.info().outputPath("feed.txt"), links.map(({ long_url }) => long_url).join("\n"));
  await expect.poll(() => api.statuses(...links), { intervals: [100] }).toEqual(links.map(() => "taken_down"));
}

const several = (api: Api, host: string, number: number) =>
  Promise.all(Array.from({ length: number }, (_, at) => api.create({ long_url: `https://${host}/${at}` })));
const answers = (links: Link[]) => Promise.all(links.map(async ({ short_url }) => (await visit(short_url)).status));
const evidence = (page: Page) => page.locator(".evidence > li");

async function confirm(page: Page, name: string) {
  await submit(page, name);
  await submit(page, "Confirm");
}

async function expectReason(page: Page, { code }: Link, reason: string) {
  await open(page, `/links/${code}/qr`);
  await expect(page.getByRole("region", { name: "Moderation" })).toContainText(`Reason: ${reason}`);
}

async function appeal(page: Page, { code }: Link) {
  await open(page, `/links/${code}/qr`);
  await page.getByText("Appeal", { exact: true }).click();
  await fill(page, { "Why should it be reinstated?": "It is our own shop." });
  await submit(page, "Send appeal");
}

test("two moderators close nothing that a reporter or an owner sends meanwhile", async ({
  member: first,
  api,
  server,
  anotherBrowser,
}) => {
  const [second, reporter] = [await anotherBrowser(await server.addAccount("moderator")), await anotherBrowser()];
  const [made, warned] = await several(api, "shop.example", 2);
  await api.json("POST", `/links/${warned.code}/warn`, { reason: "Misleading" });
  for (const each of [made, warned]) await api.report(each, "spam");
  await Promise.all([openCase(first, made.code), open(second, "/moderation"), open(reporter, "/report")]);
  for (const { code } of [made, warned]) await field(second, `Select ${code}`).check();
  await fill(reporter, { "Short link": made.short_url, "Details (optional)": "It installed something." });
  await field(reporter, "What is wrong with it?").selectOption("Malware");
  await submit(reporter, "Send report");

  await Promise.all([first, second].map((page) => refused(page, 409, () => submit(page, "Dismiss"))));
  await expect(evidence(first).first()).toContainText("It installed something.");
  await expect(second.getByRole("alert")).toContainText(`New evidence on ${made.code}`);
  await expect(cases(second)).toContainText(["Reported: malware", "Reported: spam"]);

  await submit(first, "Take down");
  await appeal(first, warned);
  await expect(field(second, `Select ${made.code}`)).not.toBeChecked();
  await refused(second, 409, () => submit(second, "Dismiss"));
  await expect(cases(second)).toContainText(["The owner appeals"]);
  await open(first, `/links/${warned.code}/qr`);
  await expect(first.getByText("Your appeal is waiting")).toBeVisible();
});

test("a domain that is blocked again stops the links that were reinstated @script", async ({ member: page, api }) => {
  const links = await several(api, "bad.example", 3);
  await openCase(page, links[0].code);
  await confirm(page, "Block domain");
  for (const { code } of links) await api.json("POST", `/links/${code}/reinstate`, { reason: "Harmless" });
  await open(page, "/moderation/rules");
  await submit(page, "Remove the rule for bad.example");
  await expect(question(page)).toContainText("This releases 0 links");
  await submit(page, "Confirm");
  await openCase(page, links[0].code);
  await confirm(page, "Block domain");
  expect(await answers(links)).toEqual([410, 410, 410]);
});

test("undoing a block brings back a warning and a feed's hold, with their reasons", async ({ member: page, api }) => {
  const [warned, listed] = await several(api, "bad.example", 2);
  await api.json("POST", `/links/${warned.code}/warn`, { reason: "A misleading download" });
  await list(api, listed);
  await openCase(page, warned.code);
  await confirm(page, "Block domain");
  expect(await answers([warned, listed])).toEqual([410, 410]);
  await submit(page, "Undo");
  await expect(notice(page, "Undone: you blocked bad.example.")).toBeVisible();
  expect(await answers([warned, listed])).toEqual([200, 410]);
  await expectReason(page, warned, "A misleading download");
  await expectReason(page, listed, "A threat feed has listed bad.example/1");
});

test("reports outlast a suspension, and its links say that they still answer 410 @script", async ({
  member: page,
  server,
}) => {
  const creator = await server.addAccount();
  const theirs = await server.apiFor(creator);
  const [reported, late, other] = await several(theirs, "shop.example", 3);
  await theirs.report(reported);
  await openCase(page, reported.code);
  await confirm(page, "Suspend account");
  await expect(page.getByText("No open cases")).toBeVisible();
  await theirs.report(late, "malware");

  await openCase(page, other.code);
  for (const decision of ["Warn", "Reinstate"]) {
    await submit(page, decision);
    await expect(notice(page, "still answers 410, because its owner is suspended")).toBeVisible();
  }
  await open(page, `/people/account?email=${creator.email}`);
  await follow(page, "See why, or reinstate it");
  await expect(page.getByText("Reported: malware")).toBeVisible();
  await confirm(page, "Reinstate");
  await expect(notice(page, "2 cases back")).toBeVisible();
  await open(page, "/moderation");
  await expect(cases(page)).toContainText([reported.code, late.code]);
});

test("a report of a blocked link is kept, and an allow rule offers to release it", async ({ member: page, api }) => {
  const [made] = await several(api, "shop.bad.example", 1);
  await open(page, "/moderation/rules");
  await fill(page, { "Domain or URL prefix": "bad.example", Reason: "Fake shops" });
  await confirm(page, "Block");
  await api.report(made, "phishing", "It took my card number.");
  await openCase(page, made.code);
  await expect(page.getByText("It took my card number.")).toBeVisible();

  await open(page, "/moderation/rules");
  await fill(page, { "Domain or URL prefix": "shop.bad.example", Reason: "A real shop" });
  await submit(page, "Allow");
  await expect(question(page)).toContainText("holds 1 link under shop.bad.example");
  await submit(page, "Allow and release");
  expect(await answers([made])).toEqual([302]);
  await follow(page, "Queue");
  await expect(cases(page)).toContainText([made.code]);
});

test("a flood of reports hides neither an appeal nor the gravest @script", async ({ member: page, api }) => {
  const made = await api.create();
  await api.json("POST", `/links/${made.code}/warn`, { reason: "Misleading" });
  await appeal(page, made);
  await api.report(made, "malware");
  await Promise.all(Array.from({ length: 55 }, () => api.report(made, "spam")));
  await openCase(page, made.code);
  await expect(evidence(page).nth(0)).toContainText("Appeal by the owner");
  await expect(evidence(page).nth(1)).toContainText("Malware");
  await expect(page.getByText(/^57 reports\..*Spam \(55\)/)).toBeVisible();
  await follow(page, "Next page");
  await expect(evidence(page)).toHaveCount(7);
});

test("a warning asks before it opens a link, and a corrected reason is read @script", async ({ member: page, api }) => {
  const [made] = await several(api, "bad.example", 1);
  await list(api, made);
  await openCase(page, made.code);
  await decideWith(page, "w");
  await expect(question(page)).toContainText("This opens 1 link");
  await decideWith(page, "Escape");
  expect(await answers([made])).toEqual([410]);
  for (const Reason of ["Fishing", "Phishing"]) {
    await openCase(page, made.code);
    await fill(page, { Reason });
    await submit(page, "Take down");
  }
  await expectReason(page, made, "Phishing");
});

test("a cleared page gives way to the first, and a bulk decision is undone whole @script", async ({
  member: page,
  api,
}) => {
  const links = await several(api, "192.0.2.1", 63);
  await open(page, "/moderation");
  await follow(page, "Next page");
  await field(page, "Select all on this page").check();
  await decideWith(page, "t");
  await expect(cases(page)).toHaveCount(50);
  await decideWith(page, "u");
  await expect(notice(page, "Undone: you took down 13 cases.")).toBeVisible();
  expect(new Set(await answers(links))).toEqual(new Set([302]));
  await expect(link(page, "Moderation 63 open")).toBeVisible();
});

test("the audit log undoes a decision, unless another has built on it", async ({ member: page, api, account }) => {
  const { code, short_url } = await api.create();
  for (const decision of ["warn", "takedown"]) await api.json("POST", `/links/${code}/${decision}`, { reason: "Why" });
  await open(page, "/moderation/audit");
  await submit(page, `Undo: warned ${code}`);
  await refused(page, 409, () => submit(page, "Confirm"));
  await expect(page.getByRole("alert")).toContainText(`${account.email} took down ${code} since`);
  await confirm(page, `Undo: took down ${code}`);
  expect((await visit(short_url)).status).toBe(200);
  await expect(button(page, `Undo: took down ${code}`)).toHaveCount(0);
});

test("the live link leads the queue, and deciding keeps the search @script", async ({ member: page, api }) => {
  const [stopped, live] = [await several(api, "bad.example", 5), await api.create()];
  await list(api, ...stopped);
  await Promise.all(Array.from({ length: 15 }, () => api.report(live, "spam")));
  await api.click([live, 3]);
  await open(page, "/moderation");
  await expect(cases(page).first()).toContainText(live.code);
  await search(page, live.short_url);
  await expect(cases(page)).toHaveCount(1);
  await navigate(page, () => cases(page).getByRole("link").click());
  await decideWith(page, "t");
  await expect(page.getByRole("searchbox")).toHaveValue(live.short_url);
});

test("keys that are pressed while a page loads are not lost @script", async ({ member: page, api }) => {
  const links = await several(api, "192.0.2.1", 3);
  let wake = () => {};
  const woken = new Promise<void>((resolve) => (wake = resolve));
  await page.route("**/*.wasm", async (route) => woken.then(() => route.continue()));
  await page.goto("/moderation", { waitUntil: "domcontentloaded" });
  for (const key of "jxt") await page.keyboard.press(key);
  wake();
  await expect(notice(page, "Taken down")).toBeVisible();
  expect((await answers(links)).sort()).toEqual([302, 302, 410]);
});

test("a long address leaves the way back on a phone's screen @script", async ({ page, api }) => {
  const made = await api.create({ long_url: `https://${"a".repeat(60)}.example/${"x".repeat(8000)}` });
  await api.json("POST", `/links/${made.code}/warn`, { reason: "Misleading" });
  await page.setViewportSize(PHONE);
  await open(page, made.short_url);
  await expect(heading(page)).toBeInViewport();
  await expect(link(page, "Go back to safety")).toBeInViewport({ ratio: 1 });
});
