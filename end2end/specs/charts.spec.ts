import { choose, columns, expect, fill, follow, heading, headline, link, open, ranked, submit, test } from "../support";

test("ranges fill their days with zeros", async ({ member: page, api }) => {
  const { code } = await api.create();
  await open(page, `/links/${code}`);
  await expect(columns(page)).toHaveCount(30);
  for (const [range, days] of [
    ["7 days", 7],
    ["90 days", 90],
    ["1 year", 365],
    ["All", 1],
  ] as const) {
    await follow(page, range);
    await expect(link(page, range)).toHaveAttribute("aria-current", "page");
    await expect(columns(page)).toHaveCount(days);
  }

  await page.getByText("Custom", { exact: true }).click();
  await fill(page, { From: "2024-03-01", To: "2024-02-28" });
  await submit(page, "Show range");
  await expect(page.getByRole("alert")).toContainText("after it ends");
  await fill(page, { From: "2024-02-28", To: "2024-03-01" });
  await submit(page, "Show range");
  await expect(columns(page)).toHaveCount(3);
  await expect(columns(page).nth(1)).toHaveAccessibleName("Thu 29 Feb 2024: 0 clicks");
});

test("a day's exact figure shows on focus, on hover and in a table", async ({ member: page, api }) => {
  const made = await api.create();
  await api.click([made, 3]);
  await open(page, `/links/${made.code}?range=7`);
  const today = columns(page).last();
  await expect(today.getByText("3 clicks")).toBeHidden();
  await today.focus();
  await expect(today.getByText("3 clicks")).toBeVisible();
  await columns(page).first().hover();
  await expect(columns(page).first().getByText("0 clicks")).toBeVisible();
  await expect(today.getByText("3 clicks")).toBeHidden();

  await page.getByText("Show as a table").first().click();
  const days = page.getByRole("table", { name: "Clicks over time" }).getByRole("row");
  await expect(days).toHaveCount(1 + 7);
  await expect(days.last().getByRole("cell").first()).toHaveText("3");
});

test("the overview adds up an account's links, or one tag's", async ({ member: page, api }) => {
  const total = headline(page, "Clicks").first();
  const top = ranked(page, "Top links");
  await open(page, "/overview");
  await expect(page.getByText("No clicks in this range")).toBeVisible();

  const [poster, letter] = [
    await api.create({ title: "Poster", tags: ["print"] }),
    await api.create({ title: "Letter" }),
  ];
  await api.click([poster, 2], [letter, 3]);
  await follow(page, "7 days");
  await expect(total).toHaveText("5");
  await expect(top).toHaveText([/Letter\s*3/, /Poster\s*2/]);

  await choose(page, "Tag", "print");
  await expect(columns(page)).toHaveCount(7);
  await follow(page, "90 days");
  await expect(total).toHaveText("2");
  await page.locator(".by-link tbody").getByRole("link").click();
  await expect(heading(page)).toContainText(poster.code);
});
