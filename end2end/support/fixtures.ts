import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test as base, expect, type BrowserContext, type Page } from "@playwright/test";
import { nextAddress, type Api } from "./api";
import { watch } from "./faults";
import { ready, startSession } from "./pages";
import { Server, type Account, type Role, type Settings } from "./server";

interface TestFixtures {
  /** With `test.use({ settings })`, each test gets a new, empty server. Otherwise a worker's tests share one. */
  settings: Settings | undefined;
  /** The role of `account`. */
  role: Role;
  server: Server;
  /** An account that is new for this test. */
  account: Account;
  /** The API, with a key of `account`. */
  api: Api;
  /** A page that is signed in as `account`. Playwright's `page` is the same, before it signs in. */
  member: Page;
  /** Opens a page in another browser, signed in if given an account. */
  anotherBrowser: (account?: Account) => Promise<Page>;
}

interface WorkerFixtures {
  sharedServer: Server;
  /** The origin of a loopback site whose every page has its own path and query as its heading. */
  destination: string;
}

/** Returns the check to run before the context closes. */
async function supervise(context: BrowserContext) {
  await context.setExtraHTTPHeaders({ "x-forwarded-for": nextAddress() });
  const faults = watch(context);
  return async () => {
    await Promise.all(context.pages().map(ready));
    expect(faults(), "console, page, hydration and CSP errors").toEqual([]);
  };
}

export const test = base.extend<TestFixtures, WorkerFixtures>({
  settings: [undefined, { option: true }],
  role: ["creator", { option: true }],

  sharedServer: [
    async ({}, use) => {
      const server = await Server.start();
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],

  destination: [
    async ({}, use) => {
      const site = createServer((request, response) => {
        const path = (request.url ?? "").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
        response.setHeader("content-type", "text/html; charset=utf-8");
        response.end(`<!doctype html><title>Tea &amp; cake</title><link rel="icon" href="data:,"><h1>${path}</h1>`);
      }).listen(0, "127.0.0.1");
      await once(site, "listening");
      await use(`http://destination.localhost:${(site.address() as AddressInfo).port}`);
      site.close().closeAllConnections();
    },
    { scope: "worker" },
  ],

  server: async ({ settings, sharedServer }, use, info) => {
    const server = settings ? await Server.start(settings) : sharedServer;
    await use(server);
    if (info.status !== info.expectedStatus) await info.attach("server output", { body: server.output });
    if (settings) await server.stop();
  },

  baseURL: ({ server }, use) => use(server.dashboard),
  account: async ({ server, role }, use) => use(await server.addAccount(role)),
  api: async ({ server, account }, use) => use(await server.apiFor(account)),

  context: async ({ context }, use) => {
    const check = await supervise(context);
    await use(context);
    await check();
  },

  member: async ({ page, server, account }, use) => {
    await startSession(page, server.dashboard, account);
    await use(page);
  },

  anotherBrowser: async ({ browser, server }, use) => {
    const endings: (() => Promise<void>)[] = [];
    await use(async (account) => {
      const context = await browser.newContext();
      const check = await supervise(context);
      endings.push(() => check().finally(() => context.close()));
      const page = await context.newPage();
      if (account) await startSession(page, server.dashboard, account);
      return page;
    });
    await Promise.all(endings.map((end) => end()));
  },
});

export { expect };
