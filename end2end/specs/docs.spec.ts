import { execFile } from "node:child_process";
import { mkdir } from "node:fs/promises";
import { promisify } from "node:util";
import { expect, link, open, test } from "../support";

interface OpenApi {
  paths: Record<string, Record<string, { summary: string }>>;
}

test("the reference has a curl example for every operation", async ({ member: page, server }) => {
  await open(page, "/docs");
  const document = await page.request.get((await link(page, "OpenAPI document").getAttribute("href"))!);
  const { paths } = (await document.json()) as OpenApi;
  expect(Object.keys(paths)).toContain("/v1/links");
  for (const [path, operations] of Object.entries(paths)) {
    for (const { summary } of Object.values(operations)) {
      const section = page.locator((await link(page, summary).getAttribute("href"))!);
      await expect(section.locator("pre")).toContainText(/^curl /);
      await expect(section.locator("pre")).toContainText(server.dashboard + path.split("{")[0]);
    }
  }
});

test.describe("for an admin", () => {
  test.use({ role: "admin", settings: {} });

  test("the examples work in order, and again on a new page @script", async ({ member: page, api }, { outputDir }) => {
    await mkdir(outputDir, { recursive: true });
    for (let round = 0; round < 2; round++) {
      await open(page, "/docs");
      const examples = await page.locator("pre").allInnerTexts();
      expect(examples.length).toBeGreaterThan(10);
      let REPLACEMENT = "";
      for (const example of examples) {
        const { items } = await api.json<{ items: { id: string }[] }>("GET", "/moderation/decisions");
        const env = { PATH: process.env.PATH, KEY: api.key, ID: String(items[0]?.id), REPLACEMENT };
        // A link with a limit is never fetched, which keeps the check away from the example's real host.
        const checked = /\/v1(\/links\/\S+)\/check/.exec(example)?.[1];
        if (checked) await api.json("PATCH", checked, { max_clicks: 1 });
        const { stdout } = await promisify(execFile)("sh", ["-c", `${example} -s -w '\\n%{http_code}'`], {
          cwd: outputDir,
          env,
        });
        if (checked) await api.json("PATCH", checked, { max_clicks: null });
        expect.soft(stdout, example).toMatch(/\n2\d\d$/);
        REPLACEMENT = /^\{"id":(\d+),"find"/.exec(stdout)?.[1] ?? REPLACEMENT;
      }
    }
  });
});

test("the choices that the reference lists are ones the API takes", async ({ member: page, api }) => {
  await open(page, "/docs");
  const section = page.locator((await link(page, "List your links").getAttribute("href"))!);
  for (const name of ["status", "sort"]) {
    const term = section
      .getByRole("term")
      .filter({ has: page.getByText(name, { exact: true }) })
      .first();
    for (const choice of (await term.locator(".hint").innerText()).split(" | ")) {
      expect((await api.send("GET", `/links?${name}=${choice}`)).status, `${name}=${choice}`).toBe(200);
    }
  }
});
