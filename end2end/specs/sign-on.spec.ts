import type { Page } from "@playwright/test";
import { TOTP } from "otpauth";
import {
  audit,
  button,
  expect,
  expectFault,
  fill,
  follow,
  heading,
  notice,
  open,
  refused,
  revealed,
  signIn,
  submit,
  test as base,
} from "../support";
import { CLIENT, IdentityProvider, type Claims } from "../support/provider";

const test = base.extend<{ provider: IdentityProvider; secret: string }>({
  secret: [CLIENT.oidc_client_secret, { option: true }],
  provider: async ({}, use) => {
    const provider = await IdentityProvider.start();
    await use(provider);
    provider.stop();
  },
  settings: ({ provider, secret }, use) =>
    use({
      ...CLIENT,
      oidc_client_secret: secret,
      oidc_issuer: provider.issuer,
      oidc_domains: "staff.example",
      outbound_allow: "127.0.0.1",
      oidc_groups: "it=admin,press=Press:editor,leads=Press:owner",
    }),
  server: async ({ server, provider }, use) => {
    provider.serve(server.dashboard);
    await use(server);
  },
});

const verified = (email: string, more: Partial<Claims> = {}) => ({ sub: email, email, email_verified: true, ...more });

async function signOn(page: Page, next = "/account") {
  await page.context().clearCookies();
  await open(page, next);
  await follow(page, "Continue with single sign-on");
}

async function turnedAway(page: Page, words: RegExp) {
  await refused(page, 403, () => signOn(page));
  await expect(page.getByText(words)).toBeVisible();
}

/** Sets up a second factor on the page that offers one. Returns its next code, and the recovery codes. */
async function enrol(page: Page, password?: string) {
  const app = new TOTP({ secret: await page.getByRole("code").innerText() });
  await fill(page, { Code: app.generate(), ...(password && { "Your password": password }) });
  await submit(page, "Turn on");
  const recovery = (await revealed(page, "Recovery codes")).split("\n");
  return { code: app.generate({ timestamp: Date.now() + 30_000 }), recovery };
}

test("groups give roles, and take away only those @script", async ({ page, provider, server }) => {
  const email = "ann@staff.example";
  const standing = async () => {
    await signOn(page);
    const role = await page.getByText(`${email} · `).innerText();
    const members = await page.request.get("/w/Press/workspace");
    return [role.split(" · ")[1], /member-\d+-(\w+)/.exec(await members.text())?.[1]];
  };
  provider.person = verified(email, { groups: ["it", "/press"] });
  expect(await standing()).toEqual(["admin", "editor"]);
  provider.person = verified(email, { groups: [] });
  expect(await standing()).toEqual(["creator", undefined]);

  await server.cli(["workspace", "member", "Press", email, "--role", "viewer"]);
  provider.person = verified(email, { groups: ["press", "leads"] });
  expect(await standing()).toEqual(["creator", "owner"]);
  // A person is their subject, whatever becomes of their address, and of the provider's keys.
  provider.serve(server.dashboard);
  provider.person = { sub: email, email: "renamed@elsewhere.example" };
  expect(await standing()).toEqual(["creator", "viewer"]);

  const session = (await page.context().cookies()).find(({ name }) => name === "linkwren");
  expect(session?.expires).toBeLessThanOrEqual(Date.now() / 1000 + 86_405);
});

test("a password does not keep what a group gave @script", async ({ member: page, account, provider }) => {
  provider.person = verified(account.email, { groups: ["it"] });
  await signOn(page);
  await page.context().clearCookies();
  await open(page, "/keys");
  await refused(page, 403, () => signIn(page, account));
  await expect(page.getByRole("alert")).toContainText("sign in with single sign-on");
  provider.person = verified(account.email, { groups: [] });
  await signOn(page);
  await page.context().clearCookies();
  await open(page, "/keys");
  await signIn(page, account);
  await expect(heading(page)).toHaveText("API keys");
});

test.describe("with an admin", () => {
  test.use({ role: "admin" });

  test("an address opens only an account that can be trusted @script", async ({
    member: admin,
    account,
    provider,
    server,
    anotherBrowser,
  }) => {
    const page = await anotherBrowser();
    await turnedAway(page, /did not sign you in/);
    provider.person = verified(account.email, { email_verified: false });
    await turnedAway(page, /has not verified/);
    provider.person = verified("stranger@elsewhere.example");
    await turnedAway(page, /has no account here/);
    await open(admin, "/people");
    await fill(admin, { Email: "stranger@elsewhere.example" });
    await admin.getByLabel("Role").selectOption("moderator");
    await submit(admin, "Invite");
    await signOn(page);
    await expect(page.getByText("stranger@elsewhere.example · moderator")).toBeVisible();
    provider.person = verified("stranger@elsewhere.example", { sub: "a successor" });
    await turnedAway(page, /belongs to someone else/);

    await submit(admin, "Open sign-up");
    const [squatter, victim] = [await anotherBrowser(), { email: "bo@staff.example", password: account.password }];
    await open(squatter, "/signup");
    await fill(squatter, { Email: victim.email, Password: victim.password });
    await submit(squatter, "Create account");
    const key = await server.apiFor(victim);
    const listening = { url: `${server.dashboard}/squatter`, events: ["link.created"] };
    expect((await key.send("POST", "/webhooks", listening)).status).toBe(201);
    provider.person = verified(victim.email);
    await turnedAway(page, /without proof of that address/);
    await open(admin, `/people/account?email=${victim.email}`);
    await fill(admin, { "Your password": account.password });
    await button(admin, "Release").click();
    await submit(admin, "Release account");
    await signOn(page);
    await expect(page.getByText(`${victim.email} · creator`)).toBeVisible();
    expect((await key.send("GET", "/links")).status).toBe(401);
    await open(page, "/webhooks");
    await expect(heading(page)).toHaveText("Webhooks");
    await expect(page.getByText(listening.url)).toHaveCount(0);
    await open(squatter, "/keys");
    await refused(squatter, 401, () => signIn(squatter, victim));

    provider.person = verified(account.email);
    await signOn(page, "/moderation/audit?topic=sign_in");
    await expect(page.getByText("Someone failed single sign-on at the step account")).toHaveCount(3);
    await open(admin, "/people");
    await submit(admin, "Test single sign-on");
    await expect(notice(admin, "The provider answers")).toBeVisible();
  });

  test.describe("and a wrong secret", () => {
    test.use({ secret: "wrong" });

    test("the test and the log name the step", async ({ member: admin, provider, server }) => {
      await open(admin, "/people");
      await refused(admin, 409, () => submit(admin, "Test single sign-on"));
      await expect(admin.getByRole("alert")).toContainText(/“code exchange”.*invalid_client/);
      provider.person = verified("ann@staff.example");
      await turnedAway(admin, /failed at the step “code exchange”/);
      expect(server.output).toContain('step="code exchange"');
    });
  });
});

test("an answer counts only in the browser that asked for it @script", async ({ page, provider, server }) => {
  provider.person = verified("ann@staff.example");
  // The cookie holds the state, the nonce and PKCE's verifier.
  for (const [field, step] of [
    ["state", "state"],
    ["nonce", "ID token"],
    ["verifier", "code exchange"],
  ]) {
    const start = await page.request.get("/auth/oidc/start", { maxRedirects: 0 });
    const cookies = (await page.context().cookies()).filter(({ name }) => name === "oidc");
    const forge = (value: string) => value.replace(`${field}%22%3A%22`, "$&x");
    await page.context().addCookies(cookies.map((cookie) => ({ ...cookie, value: forge(cookie.value) })));
    await refused(page, 403, () => open(page, start.headers().location));
    await expect.poll(() => server.output).toContain(`step="${step}"`);
  }
});

test("single sign-on does not go round a second factor", async ({ page, provider }) => {
  provider.person = verified("ann@staff.example");
  await signOn(page, "/second-factor");
  const { code } = await enrol(page);
  await open(page, "/auth/oidc/start?afresh=true&next=/keys");
  expect(provider.logins).toBe(2);
  await expect(heading(page)).toHaveText("Second factor");
  await fill(page, { Code: code });
  await submit(page, "Sign in");
  await fill(page, { Name: "Newsletter" });
  await submit(page, "Create key");
  expect(await revealed(page, "New API key")).toMatch(/^lw_/);
});

test("a second factor is set up, asked for and turned off", async ({ member: page, account }) => {
  await open(page, "/account");
  await follow(page, "Set up a second factor");
  const secret = await page.getByRole("code").innerText();
  await fill(page, { Code: "12345", "Your password": account.password });
  await refused(page, 422, () => submit(page, "Turn on"));
  await expectFault(page, "Code", /This code is wrong/);
  await expect(page.getByRole("code")).toHaveText(secret);
  const { recovery } = await enrol(page, account.password);
  await follow(page, "I have saved them");
  await submit(page, "Sign out");
  await signIn(page, account);
  await fill(page, { Code: recovery[0] });
  await submit(page, "Sign in");
  await open(page, "/second-factor");
  await expect(page.getByText("You have 9 codes left")).toBeVisible();
  await page.getByLabel("Your password").last().fill(account.password);
  await submit(page, "Turn off");
  await expect(notice(page, "no second factor now")).toBeVisible();
});

test("the pages of signing in pass axe-core @script", async ({ member: page, account }) => {
  for (const path of ["/audit", "/second-factor"]) {
    await open(page, path);
    await audit(page);
  }
  await enrol(page, account.password);
  await audit(page);
  await page.context().clearCookies();
  await open(page, "/login");
  await audit(page);
  await signIn(page, account);
  await audit(page);
});
