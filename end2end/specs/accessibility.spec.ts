import {
  AMBIGUOUS_SHEET,
  audit,
  button,
  confirmPassword,
  field,
  fill,
  follow,
  newcomer,
  open,
  openCase,
  reach,
  refused,
  revealed,
  share,
  signIn,
  submit,
  test,
  upload,
  visit,
} from "../support";

// axe-core is itself a script. The pages are the same without scripting, less a few controls.
test.describe("axe-core finds nothing serious, in light or dark @script", () => {
  test("on the list of links", async ({ member: page, api }) => {
    await open(page, "/");
    await audit(page);
    const [made, stopped] = [await api.create({ title: "Poster", tags: ["print"] }), await api.create()];
    await api.json("PATCH", `/links/${stopped.code}`, { disabled: true });
    await open(page, `/?created=${made.code}`);
    await page.getByText("Alias, expiry, tags and UTM").click();
    await field(page, `Select ${made.code}`).check();
    await audit(page);
    await button(page, "Delete").click();
    await audit(page);
  });

  test.describe("as an admin", () => {
    test.use({ role: "admin" });

    test("on the System page", async ({ member: page }) => {
      await open(page, "/system");
      await audit(page);
    });
  });

  test("on a link's pages and the overview", async ({ member: page, api }) => {
    const made = await api.create({ title: "Poster", tags: ["print"] });
    for (let site = 0; site < 10; site++) await visit(made.short_url, { referer: `https://site-${site}.example/` });
    await visit(made.short_url, { "user-agent": "curl/8.5.0" });
    await api.counted(made, 10);
    await open(page, `/links/${made.code}?range=7`);
    const folds = page.getByText(/^Show (as a table|the rest)$/).filter({ visible: true });
    for (const fold of await folds.all()) await fold.click();
    await audit(page);
    await follow(page, "Settings");
    await submit(page, "Disable");
    await audit(page);
    await follow(page, "QR code");
    await audit(page);
    await open(page, "/overview?range=7");
    await page.getByText("Custom", { exact: true }).click();
    await audit(page);
  });

  test("on a share link, and where it is made", async ({ member: page, api, anotherBrowser }) => {
    const [made, colleague] = [await api.create({ title: "Poster" }), await anotherBrowser()];
    await api.click([made, 2]);
    const url = await share(page, made.code);
    await audit(page);
    await open(colleague, url);
    await audit(colleague);
  });

  test("on the pages of an import", async ({ member: page }) => {
    await upload(page, "spring.csv", `${AMBIGUOUS_SHEET}ftp://example.com/,\n`);
    await reach(page, "Stopped");
    await audit(page);
    await field(page, "Dates").selectOption("dmy");
    await submit(page, "Preview again");
    await reach(page, "Not imported yet");
    await page.getByText("Dates or letters look wrong?").click();
    await audit(page);
    await submit(page, "Import 1 link");
    await reach(page, "Imported");
    await audit(page);
    await open(page, "/import");
    await audit(page);
  });

  test("on the account's pages", async ({ member: page }) => {
    await open(page, "/keys");
    await fill(page, { Name: "Newsletter" });
    await confirmPassword(page, "create_key");
    await submit(page, "Create key");
    await audit(page);
    await confirmPassword(page, "configure_sharex");
    await submit(page, "Make a ShareX configuration");
    await audit(page);
    for (const name of ["API docs", "Account"]) {
      await follow(page, name);
      await audit(page);
    }
    await refused(page, 404, () => open(page, "/nowhere"));
    await audit(page);
  });

  test("on tags and webhooks", async ({ member: page, api }) => {
    await api.create({ tags: ["print", "w".repeat(200)] });
    await open(page, "/tags");
    await audit(page);
    await open(page, "/webhooks");
    await fill(page, { Address: `https://${"w".repeat(60)}.invalid/${"x".repeat(200)}` });
    await submit(page, "Add webhook");
    await audit(page);
    await open(page, (await page.locator("a.strong").getAttribute("href"))!);
    await submit(page, "Send a test");
    await page.getByText("webhook.test", { exact: true }).click();
    await audit(page);
  });

  test("on the short host's pages", async ({ page, api }) => {
    const { code, short_url } = await api.create();
    await api.json("PATCH", `/links/${code}`, { disabled: true });
    await page.goto(new URL("/", short_url).href);
    await audit(page);
    await refused(page, 410, () => page.goto(short_url));
    await audit(page);
    await refused(page, 404, () => page.goto(new URL("/never-issued", short_url).href));
    await audit(page);
  });

  test.describe(() => {
    test.use({ settings: {}, role: "admin" });

    // As wide as a phishing address gets, with nowhere to break.
    const long_url = `https://${"sign-in".repeat(8)}.example.com/${"x".repeat(200)}`;

    test("on the queue and a case", async ({ member: page, api }) => {
      const made = await api.create({ long_url, alias: "w".repeat(40) });
      await api.report(made, "phishing", "y".repeat(300));
      await open(page, "/moderation");
      await field(page, `Select ${made.code}`).check();
      await audit(page);
      await openCase(page, made.code);
      await submit(page, "Block domain");
      await audit(page);
    });

    test("on the other pages of moderation", async ({ member: page, api, account }) => {
      const made = await api.create({ long_url });
      await open(page, `/moderation/links?q=${made.code}`);
      await audit(page);
      await follow(page, "Rules");
      await fill(page, { "Domain or URL prefix": long_url, Reason: "z".repeat(200) });
      await submit(page, "Block");
      await submit(page, "Confirm");
      await audit(page);
      await follow(page, "Aliases");
      await fill(page, { "Word or alias": "paypal", "Account's email": account.email });
      await submit(page, "Grant");
      await audit(page);
      await follow(page, "Audit log");
      await audit(page);
    });

    test("on what a visitor and an owner see of moderation", async ({ member: page, api, anotherBrowser }) => {
      const [{ code, short_url }, visitor] = [await api.create({ long_url }), await anotherBrowser()];
      await open(visitor, `${short_url}+`);
      await audit(visitor);
      await follow(visitor, "Report this link");
      await audit(visitor);
      await api.json("POST", `/links/${code}/warn`, { reason: "z".repeat(200) });
      await open(visitor, short_url);
      await audit(visitor);
      await open(page, `/links/${code}`);
      await page.getByText("Appeal", { exact: true }).click();
      await audit(page);
      await api.json("POST", `/links/${code}/takedown`, { reason: "Phishing" });
      await refused(visitor, 410, () => open(visitor, short_url));
      await audit(visitor);
      await open(page, "/");
      await audit(page);
    });
  });

  test.describe(() => {
    test.use({ settings: {} });

    test("on the admin's pages and the ways in", async ({ page, server, anotherBrowser }) => {
      const [admin, guest] = [newcomer("admin"), await anotherBrowser()];
      await open(page, /http\S+\/setup\S+/.exec(server.output)![0]);
      await audit(page);
      await fill(page, { Email: admin.email, Password: admin.password });
      await submit(page, "Create account");
      await follow(page, "People");
      await submit(page, "Open sign-up");
      await fill(page, { Email: "creator@example.com" });
      await submit(page, "Invite");
      const invitation = await revealed(page, "Invitation link");
      await audit(page);
      await follow(page, admin.email);
      await submit(page, "Make a reset link");
      await audit(page);

      for (const url of [invitation, await revealed(page, "Reset link"), "/signup"]) {
        await open(guest, url);
        await audit(guest);
      }
      await follow(guest, "Sign in");
      await refused(guest, 401, () => signIn(guest, newcomer()));
      await audit(guest);
    });
  });
});
