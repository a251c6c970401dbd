import type { Page } from "@playwright/test";
import {
  audit,
  button,
  choose,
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
  question,
  refused,
  revealed,
  rows,
  submit,
  test,
  unique,
} from "../support";

const switcher = (page: Page) => page.locator(".switcher summary");
const member = (page: Page, email: string) =>
  page.getByRole("region", { name: "Members" }).getByRole("listitem").filter({ hasText: email });

async function switchTo(page: Page, name: string) {
  await switcher(page).click();
  await navigate(page, () => link(page.locator(".switcher"), name).click());
  await expect(switcher(page)).toContainText(name);
}

async function shorten(page: Page, url: string) {
  await fill(page, { "Long URL": url });
  await submit(page, "Shorten");
}

test("a team is made, joined and left", async ({ member: page, server, anotherBrowser }) => {
  const [team, colleague, invited] = [unique("Team"), await server.addAccount(), newcomer()];
  await open(page, "/account");
  await expect(switcher(page)).toHaveCount(0);
  await follow(page, "Your workspaces");
  await fill(page, { Name: team });
  await submit(page, "Create workspace");
  await expect(heading(page)).toHaveText(team);

  await fill(page, { "Email addresses": `${colleague.email}, oops` });
  await refused(page, 422, () => submit(page, "Add people"));
  await expectFault(page, "Email addresses", /“oops” is not an email address/);
  await fill(page, { "Email addresses": `${colleague.email}\n${invited.email}` });
  await submit(page, "Add people");
  const [guest, invitation] = [await anotherBrowser(), await revealed(page, "New people")];
  await open(guest, invitation);
  await fill(guest, { Password: invited.password });
  await submit(guest, "Create account");
  await expect(switcher(guest)).toContainText(team);
  await shorten(guest, "example.com/by-the-guest");

  await follow(page, "Links");
  await expect(rows(page)).toContainText([invited.email]);
  await follow(page, "Members");
  await field(page, `Role of ${invited.email}`).selectOption("viewer");
  await submit(page, `Save the role of ${invited.email}`);
  await follow(guest, "Links");
  await expect(rows(guest)).toHaveCount(1);
  await expect(button(guest, "Shorten")).toHaveCount(0);

  await button(member(page, invited.email), "Remove").click();
  await navigate(page, () => button(member(page, invited.email), "Remove member").click());
  await expect(notice(page, "Their links stay")).toBeVisible();
  await refused(guest, 404, () => open(guest, `/w/${team}/`));
});

test("the address holds the workspace, and links move between them", async ({ member: page, server, account, api }) => {
  const team = unique("team");
  await server.cli(["workspace", "add", team, "--owner", account.email]);
  const [single, tagged] = [await api.create(), await api.create({ tags: ["print"] })];
  await open(page, "/");
  await fill(page, { "Long URL": "example.com/half-typed" });
  await switchTo(page, team);
  await shorten(page, "example.com/for-the-team");
  await expect(page).toHaveURL(new RegExp(`/w/${team}/\\?created=`));
  await expect(rows(page)).toContainText(["for-the-team"]);

  await switchTo(page, "Personal");
  await field(page, `Select ${single.code}`).check();
  await field(page, "To workspace").selectOption(team);
  await submit(page, "Move");
  await expect(notice(page, "Moved 1 link.")).toBeVisible();
  await follow(page, "Preferences");
  await field(page, "Links, by tag").selectOption("print");
  await field(page, "To workspace").selectOption(team);
  await submit(page, "Move links");
  await expect(question(page)).toContainText(`This gives 1 link to ${team}`);
  await submit(page, "Confirm");

  // An address from before the move.
  await open(page, `/links/${tagged.code}`);
  await expect(switcher(page)).toContainText(team);
  await follow(page, "print");
  await expect(page).toHaveURL(new RegExp(`/w/${team}/\\?tag=print`));
  await choose(page, "Tag", "All tags");
  await expect(rows(page)).toHaveCount(3);
});

test.describe("for an admin", () => {
  test.use({ role: "admin", settings: {} });

  test("a domain is added, branded and used", async ({ member: page, server, account }) => {
    const host = "go.brand.localhost";
    await server.cli(["workspace", "add", "Marketing", "--owner", account.email]);
    await open(page, "/system");
    await follow(page, "Domains");
    await fill(page, { Hostname: "localhost" });
    await refused(page, 422, () => submit(page, "Add domain"));
    await expectFault(page, "Hostname", /where the dashboard or the API is/);
    await fill(page, { Hostname: host, "Only for these workspaces": "marketing" });
    await submit(page, "Add domain");
    await expect(page.getByText("Aliases are free")).toBeVisible();
    await fill(page, { Name: "Acme" });
    await submit(page, "Save visitor pages");
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><rect width="8" height="8"/></svg>';
    await field(page, "Image").setInputFiles({ name: "logo.svg", mimeType: "image/svg+xml", buffer: Buffer.from(svg) });
    await submit(page, "Upload logo");
    await expect(notice(page, "Logo saved.")).toBeVisible();

    await open(page, "/w/Marketing/");
    await field(page, "Domain").selectOption(host);
    await page.getByText("Alias, expiry, tags and UTM").click();
    await fill(page, { Alias: "café" });
    await shorten(page, "example.com/menu");
    await follow(page, "QR code");
    await expect(heading(page)).toHaveText(`${host}:${server.port}/café`);

    await page.goto(`http://${host}:${server.port}/CAFÉ+`);
    await expect(page.locator("header")).toHaveText("Acme");
    await expect(page.locator("header img")).toHaveJSProperty("naturalWidth", 8);
  });

  test("the alias is checked on the chosen domain, and axe-core finds nothing serious @script", async ({
    member: page,
    server,
    account,
  }) => {
    await server.cli(["workspace", "add", "Marketing", "--owner", account.email]);
    await server.cli(["domain", "add", "go.brand.localhost", "--workspace", "Marketing"]);
    await open(page, "/w/Marketing/");
    await page.getByText("Alias, expiry, tags and UTM").click();
    await fill(page, { Alias: "careers" });
    await expect(field(page, "Alias")).toHaveAccessibleDescription(/at least 8 characters/);
    await field(page, "Domain").selectOption("go.brand.localhost");
    await expect(field(page, "Alias")).toHaveAccessibleDescription(/Available/);
    await shorten(page, "example.com/jobs");
    await switcher(page).click();
    await audit(page);
    for (const path of ["/w/Marketing/workspace", "/w/Marketing/keys", "/workspaces", "/domains/go.brand.localhost"]) {
      await open(page, path);
      await audit(page);
    }
  });
});
