import type { Page } from "@playwright/test";
import {
  button,
  expect,
  expectFault,
  field,
  fill,
  follow,
  heading,
  link,
  navigate,
  newcomer,
  notice,
  open,
  refused,
  revealed,
  rows,
  search,
  signIn,
  submit,
  test,
  visit,
} from "../support";

test.use({ role: "admin" });

const openPerson = (page: Page, email: string) => open(page, `/people/account?${new URLSearchParams({ email })}`);

test("an invitation works once, for its role, unless withdrawn", async ({ member: page, anotherBrowser }) => {
  const invite = async (email: string) => {
    await fill(page, { Email: email });
    await field(page, "Role").selectOption("moderator");
    await submit(page, "Invite");
    return revealed(page, "Invitation link");
  };
  const [invited, dropped, guest] = [newcomer(), newcomer(), await anotherBrowser()];
  await open(page, "/people");
  const [invitation, withdrawn] = [await invite(invited.email), await invite(dropped.email)];
  await navigate(page, () => button(page.getByRole("listitem").filter({ hasText: dropped.email }), "Withdraw").click());
  await refused(guest, 404, () => open(guest, withdrawn));

  await open(guest, invitation);
  await fill(guest, { Password: invited.password });
  await submit(guest, "Create account");
  await follow(guest, "Account");
  await expect(guest.getByText(`${invited.email} · moderator`)).toBeVisible();
  await refused(guest, 404, () => open(guest, invitation));
});

test("a new role holds in a session that is open", async ({ member: page, server, anotherBrowser }) => {
  const person = await server.addAccount();
  const theirs = await anotherBrowser(person);
  await open(page, "/people");
  await search(page, person.email);
  await expect(page.getByRole("region", { name: "Accounts" }).getByRole("listitem")).toHaveCount(1);
  await follow(page, person.email);
  await field(page, "Role").selectOption("admin");
  await submit(page, "Save role");
  await open(theirs, "/people");
  await expect(heading(theirs)).toHaveText("People");
});

test("a reset link sets a password, once", async ({ member: page, server, anotherBrowser }) => {
  const [person, password] = [await server.addAccount(), "a password to remember"];
  await openPerson(page, person.email);
  await submit(page, "Make a reset link");
  const [reset, theirs] = [await revealed(page, "Reset link"), await anotherBrowser()];
  await open(theirs, reset);
  await fill(theirs, { Password: password });
  await submit(theirs, "Set password");
  await submit(theirs, "Sign out");
  await signIn(theirs, { ...person, password });
  await expect(heading(theirs)).toHaveText("Links");
  await refused(theirs, 404, () => open(theirs, reset));
});

test("deactivation stops sessions and keys, but not links", async ({ member: page, server, anotherBrowser }) => {
  const person = await server.addAccount();
  const [api, theirs] = [await server.apiFor(person), await anotherBrowser(person)];
  const { short_url } = await api.create();
  await openPerson(page, person.email);
  await button(page, "Deactivate").click();
  await submit(page, "Deactivate account");
  expect((await api.send("GET", "/links")).status).toBe(401);
  expect((await visit(short_url)).status).toBe(302);
  await open(theirs, "/");
  await refused(theirs, 403, () => signIn(theirs, person));
  await expect(theirs.getByRole("alert")).toContainText("deactivated");

  await submit(page, "Reactivate");
  await signIn(theirs, person);
  await expect(rows(theirs)).toHaveCount(1);
});

test("links are handed over with their tags", async ({ member: page, server, account }) => {
  const leaver = await server.addAccount();
  const api = await server.apiFor(leaver);
  const { code } = await api.create({ tags: ["inherited"] });
  await openPerson(page, leaver.email);
  await fill(page, { "New owner's email": leaver.email });
  await refused(page, 422, () => submit(page, "Hand over links"));
  await expectFault(page, "New owner's email", /another account/);
  await fill(page, { "New owner's email": account.email });
  await submit(page, "Hand over links");
  await expect(page.getByRole("alertdialog")).toContainText("This gives 1 link");
  await submit(page, "Confirm");
  await expect(notice(page, "Handed 1 link")).toBeVisible();
  await open(page, "/?tag=inherited");
  await expect(rows(page)).toContainText([code]);
  expect(await api.links()).toEqual([]);
});

test.describe("with one admin", () => {
  test.use({ settings: {} });

  test("sign-up is closed until it is opened", async ({ member: page, anotherBrowser }) => {
    const [person, guest] = [newcomer(), await anotherBrowser()];
    await refused(guest, 403, () => open(guest, "/signup"));
    await open(page, "/people");
    await submit(page, "Open sign-up");
    await open(guest, "/login");
    await follow(guest, "Create an account");
    await fill(guest, { Email: person.email, Password: person.password });
    await submit(guest, "Create account");
    await expect(heading(guest)).toHaveText("Links");
    await expect(link(guest, "People")).toBeHidden();
    await submit(page, "Close sign-up");
    await refused(guest, 403, () => open(guest, "/signup"));
  });

  test("the last admin can be neither demoted nor deactivated", async ({ member: page, account }) => {
    await openPerson(page, account.email);
    await field(page, "Role").selectOption("creator");
    await refused(page, 409, () => submit(page, "Save role"));
    await expect(page.getByRole("alert")).toContainText("last admin");
    await button(page, "Deactivate").click();
    await refused(page, 409, () => submit(page, "Deactivate account"));
    await expect(page.getByRole("alert")).toContainText("last admin");
  });
});
