import {
  columns,
  expect,
  expectFault,
  field,
  fill,
  follow,
  heading,
  link,
  navigate,
  open,
  refused,
  rows,
  signIn,
  submit,
  test,
} from "../support";

test.describe("on a new installation", () => {
  test.use({ settings: {} });

  test("the printed link sets up the first admin, once", async ({ page, server }) => {
    await open(page, "/");
    await expect(page.getByText("There is no account yet")).toBeVisible();
    const setUp = /http\S+\/setup\S+/.exec(server.output)![0];
    await open(page, setUp);
    await fill(page, { Email: "admin@example.com", Password: "short" });
    await refused(page, 422, () => submit(page, "Create account"));
    await expectFault(page, "Password", /10 to 256 characters/);
    await expect(field(page, "Email")).toHaveValue("admin@example.com");

    await fill(page, { Password: "a long enough password" });
    await submit(page, "Create account");
    await expect(page.getByText("Make your first link")).toBeVisible();
    await expect(link(page, "People")).toBeVisible();
    await refused(page, 404, () => open(page, setUp));
    await expect(page.getByText("has been used already")).toBeVisible();
  });
});

test("sign in, shorten, follow, see the click, sign out", async ({ page, account, destination, anotherBrowser }) => {
  await open(page, "/");
  await signIn(page, account);
  await field(page, "Long URL").fill(`${destination}/menu?day=1`);
  await navigate(page, () => page.keyboard.press("Enter"));
  const short = await page
    .getByRole("status", { name: "Your new link" })
    .getByRole("link")
    .first()
    .getAttribute("href");
  expect(short).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9A-Za-z]{7}$/);
  await navigate(page, () => rows(page).getByRole("link", { name: "0 clicks" }).click());
  await expect(page.getByText("No clicks yet")).toBeVisible();

  const visitor = await anotherBrowser();
  await visitor.goto(`${short}?dropped=1`);
  await expect(heading(visitor)).toHaveText("/menu?day=1");
  await expect(async () => {
    await open(page, page.url());
    expect(await columns(page).last().getAttribute("aria-label")).toMatch(/: 1 click$/);
  }).toPass({ timeout: 10_000 });

  await submit(page, "Sign out");
  await open(page, "/");
  await expect(heading(page)).toHaveText("Sign in");
});

test("a wrong password keeps the email and never the password", async ({ page, account }) => {
  await open(page, "/login");
  await refused(page, 401, () => signIn(page, { ...account, password: "not the password" }));
  await expect(page.getByRole("alert")).toContainText("is wrong");
  await expect(field(page, "Email")).toHaveValue(account.email);
  await expect(field(page, "Password")).toBeEmpty();
});

test("an ended session returns to the page it left", async ({ member: page, account, api, javaScriptEnabled }) => {
  const { code } = await api.create();
  await open(page, `/links/${code}`);
  await page.context().clearCookies();
  await follow(page, "7 days");
  await signIn(page, account);
  await expect(page).toHaveURL(`/links/${code}?range=7`);

  // With scripts, a form stays where it is.
  if (javaScriptEnabled) return;
  await follow(page, "Settings");
  await page.context().clearCookies();
  await submit(page, "Disable");
  await signIn(page, account);
  await expect(page).toHaveURL(`/links/${code}/settings`);
  expect((await api.link(code)).status).toBe("live");
});

test("a creator reaches neither People nor another's link", async ({ member: page, server }) => {
  const { code } = await (await server.apiFor(await server.addAccount())).create();
  await refused(page, 404, () => open(page, `/links/${code}`));
  await expect(link(page, "People")).toBeHidden();
  await refused(page, 403, () => open(page, "/people"));
  await expect(heading(page)).toHaveText("Not allowed");
});
