import { expect, test, type Locator, type Page } from "@playwright/test";
import type { Account } from "./server";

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

/** Waits until the page has loaded and, where it may run scripts, its islands are awake. */
export async function ready(page: Page) {
  await page.waitForLoadState();
  if (test.info().project.use.javaScriptEnabled === false) return;
  if ((await page.locator("script[type=module]").count()) > 0) {
    await page.locator("html[data-hydrated]").waitFor({ state: "attached" });
  }
}

export async function open(page: Page, url: string) {
  await page.goto(url);
  await ready(page);
}

/** Does something that loads another page, and waits until that page is ready. */
export async function navigate(page: Page, act: () => Promise<unknown>) {
  await Promise.all([page.waitForEvent("load"), act()]);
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
export const decideWith = (page: Page, key: string) => navigate(page, () => page.keyboard.press(key));

export async function search(page: Page, words: string) {
  await page.getByRole("searchbox").fill(words);
  await submit(page, "Search");
}
