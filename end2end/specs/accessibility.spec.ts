import {
  audit,
  button,
  field,
  fill,
  follow,
  newcomer,
  open,
  refused,
  revealed,
  share,
  signIn,
  submit,
  test,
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

  test("on a link's pages and the overview", async ({ member: page, api }) => {
    const made = await api.create({ title: "Poster", tags: ["print"] });
    for (let site = 0; site < 10; site++) await visit(made.short_url, { referer: `https://site-${site}.example/` });
    await visit(made.short_url, { "user-agent": "curl/8.5.0" });
    await api.counted(made, 10);
    await open(page, `/links/${made.code}?range=7`);
    for (const fold of await page.getByText(/^Show (as a table|the rest)$/).all()) await fold.click();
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

  test("on the account's pages", async ({ member: page }) => {
    await open(page, "/keys");
    await fill(page, { Name: "Newsletter" });
    await submit(page, "Create key");
    await audit(page);
    for (const name of ["API docs", "Account"]) {
      await follow(page, name);
      await audit(page);
    }
    await refused(page, 404, () => open(page, "/nowhere"));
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
