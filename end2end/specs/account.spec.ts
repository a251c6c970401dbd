import {
  Api,
  button,
  confirmPassword,
  expect,
  expectFault,
  fill,
  heading,
  notice,
  open,
  refused,
  revealed,
  signIn,
  submit,
  test,
} from "../support";

test("changing the password ends the other sessions", async ({ member: page, account, anotherBrowser }) => {
  const password = "another long password";
  const elsewhere = await anotherBrowser(account);
  await open(page, "/account");
  await fill(page, { "Current password": "not the password", "New password": password });
  await refused(page, 422, () => submit(page, "Change password"));
  await expectFault(page, "Current password", /not your current password/);
  await fill(page, { "Current password": account.password, "New password": password });
  await submit(page, "Change password");
  await expect(notice(page, "Password changed")).toBeVisible();
  await expect(heading(page)).toHaveText("Account");

  await open(elsewhere, "/keys");
  await refused(elsewhere, 401, () => signIn(elsewhere, account));
  await signIn(elsewhere, { ...account, password });
  await expect(heading(elsewhere)).toHaveText("API keys");
});

test("a key is shown once, notes its use and can be revoked", async ({ member: page, server }) => {
  await open(page, "/keys");
  await fill(page, { Name: "Newsletter" });
  await confirmPassword(page, "create_key");
  await submit(page, "Create key");
  const api = new Api(server.dashboard, await revealed(page, "New API key"));
  const row = page.getByRole("listitem").filter({ hasText: "Newsletter" });
  await expect(row).toContainText("never used");
  await api.create();
  await expect(async () => {
    await open(page, "/keys");
    expect(await row.innerText()).toContain("last used");
  }).toPass({ timeout: 10_000 });
  expect(await page.content()).not.toContain(api.key);

  await button(row, "Revoke").click();
  await submit(page, "Revoke key");
  await expect(page.getByText("No keys yet")).toBeVisible();
  expect((await api.send("GET", "/links")).status).toBe(401);
});
