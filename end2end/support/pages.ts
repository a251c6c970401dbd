import { expect, test, type Locator, type Page } from "@playwright/test";
import { refused } from "./faults";
import { PASSWORD, type Account } from "./server";

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });
export const field = (within: Page | Locator, label: string) => within.getByLabel(label, { exact: true });
export const heading = (page: Page) => page.getByRole("heading", { level: 1 });
export const notice = (page: Page, text: string) => page.getByRole("status").filter({ hasText: text });
export const rows = (page: Page) => page.getByRole("region", { name: "Your links" }).getByRole("listitem");
export const cases = (page: Page) => page.getByRole("region", { name: "Open cases" }).getByRole("listitem");
export const columns = (page: Page) => page.getByRole("figure", { name: "Clicks over time" }).getByRole("img");
export const hours = (page: Page) => page.getByRole("figure", { name: "Clicks by hour" }).getByRole("img");
/** A headline's figure, then its change. */
export const headline = (page: Page, name: string) => page.locator(`dt:text-is("${name}") + dd > *`);
/** The rows of a card that are on show. */
export const ranked = (page: Page, title: string) =>
  page.locator(`section:has(h2:text-is("${title}"))`).getByRole("listitem");

const hasScript = () => test.info().project.use.javaScriptEnabled !== false;

/** Waits until the page has loaded and, where it may run scripts, its islands are awake. */
export async function ready(page: Page) {
  await page.waitForLoadState();
  if (!hasScript()) return;
  if ((await page.locator("script[type=module]").count()) > 0) {
    await page.locator("html[data-hydrated]").waitFor({ state: "attached" });
  }
}

export async function open(page: Page, url: string) {
  await page.goto(url);
  await ready(page);
}

/** Does something that leads to another page, and waits until the browser has loaded it or the router has shown it. */
export async function navigate(page: Page, act: () => Promise<unknown>) {
  const visits = await page.locator("html").evaluate(({ dataset }) => (dataset.left = dataset.visits ?? "0"));
  await act();
  await page
    .locator(`html:not([data-left]), html[data-visits]:not([data-visits="${visits}"], [data-busy])`)
    .waitFor({ state: "attached" });
  await ready(page);
}

export const submit = (page: Page, name: string) => navigate(page, () => button(page, name).click());
export const follow = (page: Page, name: string) => navigate(page, () => link(page, name).click());

export async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

/** Fills in and sends the sign-in form that the page shows. */
export async function signIn(page: Page, { email, password }: Account) {
  await fill(page, { Email: email, Password: password });
  await submit(page, "Sign in");
}

/** In the form of a server function that asks for it again. */
export async function confirmPassword(page: Page, action: string) {
  await field(page.locator(`form[name=${action}]`), "Your password").fill(PASSWORD);
}

/** Gives the page a session without loading anything. */
export async function startSession(page: Page, origin: string, account: Account) {
  const form = { _action: "sign_in", ...account };
  const response = await page.request.post(`${origin}/login`, { form, headers: { origin }, maxRedirects: 0 });
  expect(response.status()).toBe(303);
}

/** The secret that a form has just shown. */
export function revealed(page: Page, what: string): Promise<string> {
  return page.getByRole("status", { name: what }).getByRole("code").innerText();
}

/** Makes a link's share link, and returns it. */
export async function share(page: Page, code: string): Promise<string> {
  await open(page, `/links/${code}/settings`);
  await submit(page, "Make a share link");
  return page.getByText(/^http\S+\/shared\//).innerText();
}

/** Opens a link's case as a moderator, whether or not it is in the queue. */
export async function openCase(page: Page, code: string) {
  await open(page, `/moderation/links?q=${code}`);
  await follow(page, code);
}

/** Asserts that a field is marked as wrong, with its error beside it. */
export async function expectFault(page: Page, label: string, message: RegExp) {
  await expect(field(page, label)).toHaveAttribute("aria-invalid", "true");
  await expect(field(page, label)).toHaveAccessibleDescription(message);
}

export const question = (page: Page) => page.getByRole("alertdialog");
/** The key is held for as long as a second press would be taken for a slip. */
export const decideWith = (page: Page, key: string) => navigate(page, () => page.keyboard.press(key, { delay: 250 }));

/** With scripts, a search or a filter applies by itself. */
async function filter(page: Page, change: () => Promise<unknown>) {
  await navigate(page, async () => {
    await change();
    if (!hasScript()) await page.getByRole("button", { name: /^(Apply|Search)$/ }).click();
  });
}

export const search = (page: Page, words: string) => filter(page, () => page.getByRole("searchbox").fill(words));
export const choose = (page: Page, menu: string, option: string) =>
  filter(page, () => field(page, menu).selectOption(option));

/** Presses Shorten, which must be refused. With scripts that leads to no other page. */
export async function refuseLink(page: Page, status: number) {
  await refused(page, status, () => (hasScript() ? button(page, "Shorten").click() : submit(page, "Shorten")));
  await expect(page.locator("form[aria-busy=true]")).toHaveCount(0);
}
