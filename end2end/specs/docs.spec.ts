import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { expect, link, newcomer, open, test } from "../support";

interface OpenApi {
  paths: Record<string, Record<string, { summary: string }>>;
}

/** The variable that takes a reply's id, by the field that follows that. */
const MADE: Record<string, string> = { find: "REPLACEMENT", url: "WEBHOOK", message_id: "DELIVERY", name: "KEY_ID" };

test("the reference has a curl example for every operation", async ({ member: page, server }) => {
  await open(page, "/docs");
  const document = await page.request.get((await link(page, "OpenAPI document").getAttribute("href"))!);
  const { paths } = (await document.json()) as OpenApi;
  expect(Object.keys(paths)).toContain("/v1/links");
  for (const [path, operations] of Object.entries(paths)) {
    for (const { summary } of Object.values(operations)) {
      const section = page.locator((await link(page, summary).last().getAttribute("href"))!);
      await expect(section.locator("pre")).toContainText(/^curl /);
      await expect(section.locator("pre")).toContainText(server.dashboard + path.split("{")[0]);
    }
  }
});

test.describe("for an admin", () => {
  test.use({ role: "admin", settings: {} });

  test("the examples work in order, and again on a new page @script", async ({ member: page, api, server }, {
    outputDir,
  }) => {
    await server.addAccount("creator", { ...newcomer(), email: "colleague@example.com" });
    await mkdir(outputDir, { recursive: true });
    for (let round = 0; round < 2; round++) {
      await open(page, "/docs");
      const examples = await page.locator("pre").allInnerTexts();
      expect(examples.length).toBeGreaterThan(10);
      const ids: Record<string, string> = { INVITATION: "0" };
      for (const example of examples) {
        const { items } = await api.json<{ items: { id: string }[] }>("GET", "/moderation/decisions");
        const env = { PATH: process.env.PATH, KEY: api.key, ID: String(items[0]?.id), ...ids };
        // A link with a limit is never fetched, which keeps the check away from the example's real host.
        const checked = /\/v1(\/links\/\S+)\/check/.exec(example)?.[1];
        if (checked) await api.json("PATCH", checked, { max_clicks: 1 });
        const { stdout } = await promisify(execFile)("sh", ["-c", `${example} -s -w '\\n%{http_code}'`], {
          cwd: outputDir,
          env,
        });
        if (checked) await api.json("PATCH", checked, { max_clicks: null });
        expect.soft(stdout, example).toMatch(/\n2\d\d$/);
        const [, id, next] = /^\{"id":(\d+),"(\w+)"/.exec(stdout) ?? [];
        if (next in MADE) ids[MADE[next]] = id;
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

test("a client generated from the document makes and reads a link @script", async ({ server, api }, { outputDir }) => {
  await mkdir(outputDir, { recursive: true });
  const program = `
    import createClient from "openapi-fetch";
    import type { paths } from "./api.js";
    const client = createClient<paths>({ baseUrl: process.argv[2], headers: { authorization: \`Bearer \${process.argv[3]}\` } });
    const made = await client.POST("/v1/links", { body: { long_url: "https://example.com/typed", tags: ["a"] } });
    const read = await client.GET("/v1/links/{code}", { params: { path: { code: made.data!.code } } });
    // @ts-expect-error A link needs a destination.
    void (() => client.POST("/v1/links", { body: { title: "x" } }));
    console.log(read.data!.long_url);`;
  await writeFile(`${outputDir}/client.mts`, program);
  const run = (line: string) => promisify(execFile)("sh", ["-c", line], { cwd: outputDir });
  await run(`npx openapi-typescript ${server.dashboard}/v1/openapi.json -o api.d.ts`);
  await run("npx tsc --strict --skipLibCheck --module nodenext --target es2022 --types node client.mts");
  expect((await run(`node client.mjs ${server.dashboard} ${api.key}`)).stdout).toBe("https://example.com/typed\n");
});
