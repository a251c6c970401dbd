import { expect, type BrowserContext, type Page } from "@playwright/test";

/** For each context, the console lines that its test has provoked. */
const excused = new WeakMap<BrowserContext, Set<string>>();

const failedLoad = (status: number | string, url: string) => `${status} from ${url}`;

/** Collects console errors and warnings, which include hydration and CSP errors. Returns a way to read them. */
export function watch(context: BrowserContext): () => string[] {
  const faults: string[] = [];
  const expected = new Set<string>();
  excused.set(context, expected);
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("console", (message) => {
    if (!["error", "warning", "assert"].includes(message.type())) return;
    const [text, { url }] = [message.text(), message.location()];
    // A timer's advice, not a fault: with scripting off, nothing uses the preloaded wasm.
    if (message.type() === "warning" && text.includes("preloaded using link preload but not used")) return;
    const status = /^Failed to load resource: .* status of (\d+)/.exec(text)?.[1];
    faults.push(status ? failedLoad(status, url) : `${text} (${url})`);
  });
  return () => faults.filter((fault) => !expected.has(fault));
}

/** Excuses Chromium's console line for a request that the test has cut off. */
export function excuseLost(page: Page, url: string) {
  excused.get(page.context())?.add(`Failed to load resource: net::ERR_FAILED (${url})`);
}

/** Expects `act` to be answered with an error status, and excuses Chromium's console line for that answer alone. */
export async function refused(page: Page, status: number, act: () => Promise<unknown>) {
  const [response] = await Promise.all([page.waitForResponse((response) => response.status() >= 400), act()]);
  expect(response.status()).toBe(status);
  excused.get(page.context())?.add(failedLoad(status, response.url()));
}
