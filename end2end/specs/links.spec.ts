import {
  button,
  choose,
  expect,
  expectFault,
  field,
  fill,
  follow,
  link,
  notice,
  open,
  refused,
  rows,
  search,
  submit,
  test,
} from "../support";

test("search, filters and sort narrow the list and live in the URL", async ({ member: page, api }) => {
  const tea = await api.create({ title: "Green tea", tags: ["drinks"] });
  const cake = await api.create({ title: "Cake", long_url: "https://example.com/bakery" });
  await api.create({ title: "Coffee", tags: ["drinks"] });
  await api.click([tea, 2], [cake, 1]);
  await api.json("PATCH", `/links/${cake.code}`, { disabled: true });
  await open(page, "/");
  await expect(rows(page)).toHaveText([/Coffee/, /Cake/, /Green tea.*2 clicks/]);
  await expect(rows(page).locator(".sparkline:not(.flat)")).toHaveCount(2);

  for (const [words, found] of [
    ["GREEN", /Green tea/],
    ["bakery", /Cake/],
    [`${cake.short_url}.`, /Cake/],
    [tea.code, /Green tea/],
  ] as const) {
    await search(page, words);
    await expect(rows(page)).toHaveText([found]);
  }
  await choose(page, "Status", "Disabled");
  await follow(page, "Clear the search and filters");
  await choose(page, "Status", "Disabled");
  await expect(rows(page)).toHaveText([/Disabled.*Cake/]);

  await choose(page, "Status", "Any status");
  await choose(page, "Tag", "drinks");
  await choose(page, "Sort", "Most clicked");
  await expect(page).toHaveURL(/tag=drinks.*sort=clicks/);
  await expect(rows(page)).toHaveText([/Green tea/, /Coffee/]);
  await page.goBack();
  await expect(rows(page)).toHaveText([/Coffee/, /Green tea/]);
  await expect(field(page, "Sort")).toHaveValue("");
});

test("a search of too many words is refused beside its field", async ({ member: page, api }) => {
  await api.create();
  await open(page, "/");
  await search(page, "a ".repeat(11));
  await expectFault(page, "Search links", /at most 10 words/);
  await expect(field(page, "Long URL")).toBeVisible();
});

test("paging keeps its filter, and its place when a link is added", async ({ member: page, api }) => {
  await api.create({ title: "Untagged" });
  await api.create({ title: "Oldest", tags: ["many"] });
  for (let made = 0; made < 25; made++) await api.create({ tags: ["many"] });
  await open(page, "/?tag=many");
  await expect(rows(page)).toHaveCount(25);
  await api.create({ title: "Latest", tags: ["many"] });
  await follow(page, "Next page");
  await expect(rows(page)).toHaveText([/Oldest/]);
  await expect(link(page, "Next page")).toBeHidden();
  const last = page.url();
  await follow(page, "First page");
  await expect(rows(page).first()).toContainText("Latest");

  await open(page, last);
  await rows(page).getByRole("checkbox").check();
  await fill(page, { "Tag to add or remove": "many" });
  await submit(page, "Remove tag");
  await expect(rows(page).first()).toContainText("Latest");
});

test("several links are tagged, disabled and deleted at once", async ({ member: page, api }) => {
  const [first, spared, last] = [await api.create(), await api.create(), await api.create()];
  const select = async () => {
    for (const { code } of [first, last]) await field(page, `Select ${code}`).check();
  };
  await open(page, "/");
  await expect(button(page, "Add tag")).toBeHidden();
  await select();
  await refused(page, 422, () => submit(page, "Add tag"));
  await expect(page.getByRole("alert")).toContainText("Type a tag first");
  await fill(page, { "Tag to add or remove": "autumn" });
  await submit(page, "Add tag");
  await expect(notice(page, "Tagged 2 links")).toBeVisible();
  expect((await api.links()).map(({ tags }) => tags)).toEqual([["autumn"], [], ["autumn"]]);

  await select();
  await fill(page, { "Tag to add or remove": "autumn" });
  await submit(page, "Remove tag");
  await expect(link(page, "autumn")).toHaveCount(0);

  for (const [action, status] of [
    ["Disable", "disabled"],
    ["Enable", "live"],
  ]) {
    await select();
    await submit(page, action);
    expect((await api.links()).map(({ status }) => status)).toEqual([status, "live", status]);
  }

  await select();
  await button(page, "Delete").click();
  await expect(page.getByRole("alertdialog")).toContainText("stop working for good");
  await submit(page, "Delete links");
  await expect(rows(page)).toContainText([spared.code]);
  await expect(rows(page)).toHaveCount(1);
});

test("one box selects the whole page @script", async ({ member: page, api }) => {
  const [{ code }] = [await api.create(), await api.create()];
  await open(page, "/");
  await field(page, "Select all on this page").check();
  await expect(page.getByText("2 selected")).toBeVisible();
  await field(page, `Select ${code}`).uncheck();
  await expect(page.getByText("1 selected")).toBeVisible();
  await expect(field(page, "Select all on this page")).toBeChecked({ indeterminate: true });
});
