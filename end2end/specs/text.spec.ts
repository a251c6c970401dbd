import { expect, expectToFit, field, link, open, rows, share, test, unique, visit } from "../support";

const AWKWARD = {
  markup: `<img src=x onerror=alert(1)></script>"&amp;`,
  emoji: "🎉 👩‍👩‍👧‍👦 🇯🇵",
  "right-to-left": "تخفيضات الربيع מבצע אביב",
  long: "W".repeat(200),
};

test("awkward titles and tags show as text and break no layout", async ({ member: page, api }) => {
  const texts = Object.values(AWKWARD);
  const long_url = `https://example.com/${"x".repeat(500)}`;
  const links = await Promise.all(texts.map((text) => api.create({ long_url, title: text, tags: [text] })));
  const all = await api.create({ long_url, alias: unique("W".repeat(55)), title: AWKWARD.long, tags: texts });
  await api.json("PATCH", `/links/${all.code}`, { title: texts.join(" ") });
  await visit(all.short_url, { referer: `https://${"w".repeat(60)}.${"w".repeat(60)}.example/` });
  await api.counted(all, 1);
  await api.click(...[all, ...links].map((made): [typeof made, number] => [made, 1]));

  const ofLink = [`/links/${all.code}`, `/links/${all.code}/settings`, await share(page, all.code)];
  for (const path of ["/", `/?created=${all.code}`, "/overview", ...ofLink]) {
    await open(page, path);
    for (const text of texts) await expect(page.getByRole("main")).toContainText(text);
    await expect(page.getByRole("main").locator("img")).toHaveCount(0);
    await expectToFit(page);
  }
  for (const text of texts) {
    await open(page, `/?${new URLSearchParams({ tag: text, title: text })}`);
    await expect(field(page, "Title")).toHaveValue(text);
    await expect(rows(page)).toHaveCount(2);
    await expect(link(rows(page).last(), text)).toBeVisible();
    await expectToFit(page);
  }
});
