import { readFile } from "node:fs/promises";
import {
  button,
  expect,
  expectFault,
  field,
  fill,
  follow,
  heading,
  link,
  notice,
  open,
  refused,
  rows,
  submit,
  test,
  visit,
} from "../support";

test("the QR code shows, and downloads as SVG and PNG", async ({ member: page, api }) => {
  const { code, short_url } = await api.create();
  await open(page, `/links/${code}`);
  await follow(page, "QR code");
  await expect(page.getByRole("img", { name: `QR code for ${short_url}` })).not.toHaveJSProperty("naturalWidth", 0);
  for (const format of ["svg", "png"]) {
    const label = `Download ${format.toUpperCase()}`;
    const [download] = await Promise.all([page.waitForEvent("download"), link(page, label).click()]);
    expect(download.suggestedFilename()).toBe(`${code}.${format}`);
    const fromApi = await api.send("GET", `/links/${code}/qr.${format}?source=qr`);
    expect(fromApi.headers.get("content-type")).toContain(`image/${format}`);
    expect((await readFile(await download.path())).equals(Buffer.from(await fromApi.arrayBuffer()))).toBe(true);
  }
});

test("a new destination holds at once, and the history says who chose it", async ({
  member: page,
  api,
  account,
  destination,
}) => {
  const made = await api.create({ long_url: `${destination}/old` });
  expect((await visit(made.short_url)).location).toBe(`${destination}/old`);
  await open(page, `/links/${made.code}/settings`);
  await fill(page, { "Long URL": made.short_url });
  await refused(page, 422, () => submit(page, "Save changes"));
  await expectFault(page, "Long URL", /already a short link/);

  await fill(page, { "Long URL": `${destination}/new` });
  await submit(page, "Save changes");
  const entry = page.getByRole("listitem").filter({ hasText: `${account.email} changed the destination` });
  await expect(entry.getByRole("definition")).toHaveText([`${destination}/old`, `${destination}/new`]);
  await expect(entry.getByRole("time")).toContainText("UTC");
  await page.goto(made.short_url);
  await expect(heading(page)).toHaveText("/new");
});

test("title, tags and expiry can be changed", async ({ member: page, api }) => {
  const { code } = await api.create({ title: "Before" });
  await open(page, `/links/${code}/settings`);
  await fill(page, { Title: "After", "Tags, separated by commas": "one, two" });
  await fill(page, { "Expires, in UTC": "2099-06-01T12:30" });
  await submit(page, "Save changes");
  await expect(notice(page, "Saved the title, tags and expiry.")).toBeVisible();
  expect(await api.link(code)).toMatchObject({
    title: "After",
    tags: ["one", "two"],
    expires_at: "2099-06-01T12:30:00Z",
  });
  await submit(page, "Save without expiry");
  expect((await api.link(code)).expires_at).toBeNull();
});

test("a stale page saves only what was changed on it", async ({ member: page, api }) => {
  const { code } = await api.create({ title: "Before", tags: ["kept", "dropped"] });
  await open(page, `/links/${code}/settings`);
  await api.json("PATCH", `/links/${code}`, { long_url: "https://example.org/", tags: ["kept", "dropped", "theirs"] });
  await fill(page, { Title: "After", "Tags, separated by commas": "kept, mine" });
  await submit(page, "Save changes");
  const saved = await api.link(code);
  expect(saved).toMatchObject({ title: "After", long_url: "https://example.org/" });
  expect(saved.tags.sort()).toEqual(["kept", "mine", "theirs"]);
  await expect(field(page, "Long URL")).toHaveValue("https://example.org/");
});

test("another form of the page leaves what is being typed @script", async ({ member: page, api }) => {
  const { code } = await api.create();
  await open(page, `/links/${code}/settings`);
  await fill(page, { Title: "Unsaved" });
  await submit(page, "Disable");
  await submit(page, "Make a share link");
  await expect(field(page, "Title")).toHaveValue("Unsaved");
});

test("an expired link tells its visitors and its owner", async ({ member: page, api }) => {
  const { code, short_url } = await api.create({ expires_at: new Date(Date.now() + 1500).toISOString() });
  await expect.poll(async () => (await visit(short_url)).status, { intervals: [100] }).toBe(410);
  await refused(page, 410, () => page.goto(short_url));
  await expect(heading(page)).toHaveText("This link has expired");
  await open(page, "/?status=expired");
  await expect(rows(page)).toContainText([code]);
});

test("disabling can be undone, and deleting asks first", async ({ member: page, api, anotherBrowser }) => {
  const { code, short_url } = await api.create();
  const visitor = await anotherBrowser();
  await open(page, `/links/${code}/settings`);
  await submit(page, "Disable");
  await refused(visitor, 410, () => visitor.goto(short_url));
  await expect(heading(visitor)).toHaveText("This link is disabled");
  await submit(page, "Enable");
  await button(page, "Delete").click();
  await button(page, "Cancel").click();
  expect((await visit(short_url)).status).toBe(302);

  await button(page, "Delete").click();
  await submit(page, "Delete link");
  await expect(notice(page, "Link deleted")).toBeVisible();
  await refused(visitor, 410, () => visitor.reload());
  await expect(heading(visitor)).toHaveText("This link was deleted");
  expect(await api.link(code)).toMatchObject({ status: "deleted", long_url: null });
});

test("a moderator takes a link down, and its owner reads why", async ({ member: page, api, server }) => {
  const { code, short_url } = await api.create();
  const moderator = await server.apiFor(await server.addAccount("moderator"));
  await moderator.json("POST", `/links/${code}/takedown`, { reason: "Imitates a bank" });
  await refused(page, 410, () => page.goto(short_url));
  await expect(heading(page)).toHaveText("This link was taken down");
  await open(page, `/links/${code}/settings`);
  await expect(page.getByRole("listitem").filter({ hasText: "took the link down" })).toContainText("Imitates a bank");
});
