import type { Page } from "@playwright/test";
import {
  button,
  cases,
  decideWith,
  expect,
  expectFault,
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

const listed = (page: Page, region: string) => page.getByRole("region", { name: region }).getByRole("listitem");

// All moderators share one queue, so each test has a server of its own. `member` and `api` are a creator's.
test.use({ settings: {} });

test("a reported link is warned about, taken down and appealed for", async ({
  member: owner,
  api,
  server,
  destination,
  anotherBrowser,
}) => {
  const target = `${destination}/prize?claim=now&from=mail`;
  const { code, short_url } = await api.create({ long_url: target });
  const [visitor, moderator] = [await anotherBrowser(), await anotherBrowser(await server.addAccount("moderator"))];
  const banner = owner.getByRole("region", { name: "Moderation" });

  await test.step("a visitor follows it, and reports it from its preview", async () => {
    await open(visitor, short_url);
    await expect(visitor).toHaveURL(target);
    await open(visitor, `${short_url}+`);
    await expect(visitor.getByRole("code")).toHaveText(target);
    await follow(visitor, "Report this link");
    await expect(field(visitor, "Short link")).toHaveValue(code);
    await field(visitor, "What is wrong with it?").selectOption("Phishing or fraud");
    await fill(visitor, { "Details (optional)": "It asks for my card number." });
    await submit(visitor, "Send report");
    await expect(heading(visitor)).toHaveText("Thank you");
    expect(await visit(short_url)).toEqual({ status: 302, location: target });
  });

  await test.step("a moderator finds it in the queue, and warns", async () => {
    await open(moderator, "/");
    await follow(moderator, "Moderation 1 open");
    await expect(cases(moderator)).toContainText(["1 reporter"]);
    await navigate(moderator, () => cases(moderator).getByRole("link").click());
    await expect(moderator.getByText("It asks for my card number.")).toBeVisible();
    await expect(moderator.getByRole("code").first()).toHaveText(target);
    await expect(moderator.locator(`a[href^="${destination}"]`)).toHaveCount(0);
    await fill(moderator, { Reason: "It looks like a scam" });
    await submit(moderator, "Warn");
    await expect(moderator.getByText("No open cases")).toBeVisible();
    await expect(link(moderator, "Moderation")).toBeVisible();
  });

  await test.step("the visitor's next click meets the warning", async () => {
    await open(visitor, `${destination}/inbox`);
    await open(visitor, short_url);
    await expect(heading(visitor)).toHaveText("This link may be unsafe");
    await expect(visitor.getByRole("code")).toHaveText(target);
    await expect(visitor.getByRole("strong")).toHaveText(new URL(target).host);
    await link(visitor, "Go back to safety").click();
    // Only a script can reach the history. Without one, the way out is the short host's front page.
    const scripted = test.info().project.use.javaScriptEnabled !== false;
    await expect(visitor).toHaveURL(scripted ? `${destination}/inbox` : new URL("/", short_url).href);
    await open(owner, `/links/${code}`);
    await expect(banner).toContainText("see a warning first. Reason: It looks like a scam");
  });

  await test.step("once it is taken down, the next meets a 410", async () => {
    await openCase(moderator, code);
    await fill(moderator, { Reason: "It collects card numbers" });
    await submit(moderator, "Take down");
    await refused(visitor, 410, () => open(visitor, short_url));
    await expect(heading(visitor)).toHaveText("This link was taken down");
    expect(await visitor.content()).not.toContain("prize");
  });

  await test.step("the owner reads why, and appeals", async () => {
    await open(owner, `/links/${code}`);
    await expect(banner).toContainText("taken down. Reason: It collects card numbers");
    await banner.getByText("Appeal", { exact: true }).click();
    await fill(owner, { "Why should it be reinstated?": "It is our own shop." });
    await submit(owner, "Send appeal");
    await expect(banner).toContainText("Your appeal is waiting");
    await open(moderator, "/moderation");
    await expect(cases(moderator)).toContainText(["The owner appeals"]);
    await navigate(moderator, () => cases(moderator).getByRole("link").click());
    await expect(moderator.getByText("It is our own shop.").first()).toBeVisible();
    await submit(moderator, "Reinstate");
    await open(visitor, short_url);
    await expect(visitor).toHaveURL(target);
  });
});

test("a report of an unknown link keeps what was typed", async ({ page }) => {
  await open(page, "/report");
  await fill(page, { "Short link": "never-issued", "Details (optional)": "It came by text message." });
  await field(page, "What is wrong with it?").selectOption("Spam");
  await refused(page, 404, () => submit(page, "Send report"));
  await expectFault(page, "Short link", /no such short link/);
  await expect(field(page, "What is wrong with it?")).toHaveValue("spam");
  await expect(field(page, "Details (optional)")).toHaveValue("It came by text message.");
});

test.describe("a moderator", () => {
  test.use({ role: "moderator" });

  test("decides one case after another by key @script", async ({ member: page, api }) => {
    const [urgent, minor] = [await api.create(), await api.create()];
    await api.report(minor, "spam");
    await api.report(urgent, "phishing");
    await open(page, "/moderation");
    await page.keyboard.press("j");
    await decideWith(page, "Enter");
    await expect(heading(page)).toHaveText(urgent.code);

    await decideWith(page, "w");
    await decideWith(page, "u");
    await expect(heading(page)).toHaveText(urgent.code);

    // Neither the letters of a reason nor Enter decide anything.
    await field(page, "Reason").pressSequentially("dwtrbs\n");
    await page.keyboard.press("Escape");
    await decideWith(page, "t");
    await expect(heading(page)).toHaveText(minor.code);
    await decideWith(page, "d");
    await expect(page.getByText("No open cases")).toBeVisible();
    expect(await api.statuses(urgent, minor)).toEqual(["taken_down", "live"]);
    await follow(page, "Audit log");
    await expect(listed(page, "Audit log")).toContainText([/dismissed/, /took down.*dwtrbs/]);
  });

  test("ticks and decides in bulk by key @script", async ({ member: page, api }) => {
    const links = [await api.create(), await api.create(), await api.create()];
    for (const [at, made] of links.entries()) {
      for (let reports = at; reports < links.length; reports++) await api.report(made);
    }
    await open(page, "/moderation");
    await expect(cases(page)).toContainText(links.map(({ code }) => code));
    // The first W finds nothing ticked.
    for (const key of "wjjjxkkx") await page.keyboard.press(key);
    await decideWith(page, "w");
    await expect(notice(page, "2 cases")).toBeVisible();
    await expect(cases(page)).toContainText([links[1].code]);
    expect(await api.statuses(...links)).toEqual(["warned", "live", "warned"]);
  });

  test("learns how many links blocking a domain touches", async ({ member: page, api }) => {
    const links = [];
    for (const host of ["bad.example", "shop.bad.example", "notbad.example"]) {
      links.push(await api.create({ long_url: `https://${host}/` }));
    }
    await api.report(links[0]);
    await api.report(links[1]);
    await open(page, "/moderation");
    await field(page, `Select ${links[0].code}`).check();
    await fill(page, { Reason: "Fake shops" });
    await submit(page, "Block domain");
    await expect(question(page)).toContainText("This stops 2 links: bad.example. It settles 1 other case");
    await submit(page, "Cancel");
    expect(await api.statuses(...links)).toEqual(["live", "live", "live"]);
    await expect(field(page, `Select ${links[0].code}`)).toBeChecked();
    await expect(field(page, "Reason")).toHaveValue("Fake shops");

    await submit(page, "Block domain");
    await submit(page, "Confirm");
    await expect(page.getByText("No open cases")).toBeVisible();
    expect(await api.statuses(...links)).toEqual(["taken_down", "taken_down", "live"]);
  });

  test("suspends an account, and reinstates it", async ({ member: page, server }) => {
    const creator = await server.addAccount();
    const theirs = await server.apiFor(creator);
    const [first, second] = [await theirs.create(), await theirs.create()];
    const answers = async () => [(await visit(second.short_url)).status, (await theirs.send("GET", "/links")).ok];
    await openCase(page, first.code);
    await submit(page, "Suspend account");
    await expect(question(page)).toContainText(`This stops 2 links: ${creator.email}.`);
    expect(await answers()).toEqual([302, true]);
    await submit(page, "Confirm");
    expect(await answers()).toEqual([410, false]);

    await follow(page, creator.email);
    await submit(page, "Reinstate");
    await submit(page, "Confirm");
    expect(await answers()).toEqual([302, true]);
  });

  test("does not overwrite another's decision", async ({ member: page, api, server, anotherBrowser }) => {
    const [made, other] = [await api.create(), await server.addAccount("moderator")];
    const colleague = await anotherBrowser(other);
    await api.report(made);
    await openCase(page, made.code);
    await openCase(colleague, made.code);
    await submit(colleague, "Take down");
    await fill(page, { Reason: "Unsure" });
    await refused(page, 409, () => submit(page, "Warn"));
    await expect(page.getByRole("alert")).toContainText(`${other.email} took down ${made.code}`);
    await expect(field(page, "Reason")).toHaveValue("Unsure");
    expect(await api.statuses(made)).toEqual(["taken_down"]);
  });

  test("finds anyone's link: busy, or by code, short URL or domain", async ({ member: page, server }) => {
    const theirs = await server.apiFor(await server.addAccount());
    const [sought, busy] = [await theirs.create({ long_url: "https://shop.tea.example/" }), await theirs.create()];
    await theirs.click([busy, 2]);
    await open(page, "/moderation/links");
    await expect(listed(page, "Links")).toHaveText([new RegExp(`^${busy.code}.*2 clicks$`)]);
    for (const words of [sought.code, sought.short_url, "tea.example"]) {
      await search(page, words);
      await expect(listed(page, "Links").getByRole("link")).toHaveText([sought.code]);
    }
    await search(page, "coffee.example");
    await expect(page.getByText("No link matches")).toBeVisible();
  });

  test("blocks and allows by rule, and removes a rule", async ({ member: page, api }) => {
    const made = await api.create({ long_url: "https://bad.example/old" });
    const accepts = async (long_url: string) => (await api.send("POST", "/links", { long_url })).ok;
    await open(page, "/moderation/rules");
    await fill(page, { "Domain or URL prefix": "bad.example", Reason: "Fake shops" });
    await submit(page, "Block");
    await expect(question(page)).toContainText("This stops 1 link: bad.example.");
    await submit(page, "Confirm");
    await fill(page, { "Domain or URL prefix": "good.bad.example", Reason: "A real shop" });
    await submit(page, "Allow");
    await expect(listed(page, "Rules")).toContainText([/^allow.*A real shop/, /^block.*Fake shops/]);
    expect(await api.statuses(made)).toEqual(["taken_down"]);
    expect([await accepts("https://bad.example/new"), await accepts("https://good.bad.example/")]).toEqual([
      false,
      true,
    ]);

    await submit(page, "Remove the rule for bad.example");
    await submit(page, "Confirm");
    await expect(listed(page, "Rules")).toHaveCount(1);
    expect(await api.statuses(made)).toEqual(["live"]);
  });

  test("searches the audit log", async ({ member: page, api, account }) => {
    const [shop, game] = [await api.create({ long_url: "https://shop.example/" }), await api.create()];
    await api.json("POST", `/links/${shop.code}/takedown`, { reason: "Counterfeit goods" });
    await api.json("POST", `/links/${game.code}/warn`, { reason: "Misleading download" });
    await open(page, "/moderation/audit");
    for (const [words, found] of [
      ["counterfeit", [shop]],
      ["shop.example", [shop]],
      [game.code, [game]],
      ["unheard-of", []],
      [account.email, [game, shop]],
    ] as const) {
      await search(page, words);
      await expect(listed(page, "Audit log").getByRole("link")).toHaveText(found.map(({ code }) => code));
    }
    await follow(page, shop.code);
    await expect(heading(page)).toHaveText(shop.code);
  });
});

test.describe("an admin", () => {
  test.use({ role: "admin" });

  test("lists an alias word, and grants it to its owner", async ({ member: page, server }) => {
    const creator = await server.addAccount();
    const theirs = await server.apiFor(creator);
    const accepts = async (alias: string) =>
      (await theirs.send("POST", "/links", { long_url: "https://example.com/", alias })).ok;
    await open(page, "/moderation/aliases");
    await fill(page, { Word: "teakettle" });
    await field(page, "Kind").selectOption("brand");
    await submit(page, "List word");
    expect([await accepts("teakett1e"), await accepts("teakettle-login")]).toEqual([false, false]);

    await fill(page, { "Word or alias": "teakettle", "Account's email": creator.email });
    await submit(page, "Grant");
    expect(await accepts("teakettle-login")).toBe(true);
    await submit(page, "Withdraw");
    expect(await accepts("teakettle")).toBe(false);
    await submit(page, "Remove teakettle");
    await expect(button(page, "Remove teakettle")).toHaveCount(0);
    expect(await accepts("teakettle")).toBe(true);
  });
});
