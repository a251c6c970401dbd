import { button, expect, field, follow, navigate, notice, open, question, refused, submit, test } from "../support";

test("tags are renamed, merged after a question, and deleted", async ({ member: page, api }) => {
  const { code } = await api.create({ tags: ["spring", "print"] });
  await api.create({ tags: ["old"] });
  const rename = async (tag: string, name: string) => {
    await field(page, `New name for ${tag}`).fill(name);
    await navigate(page, () => field(page, `New name for ${tag}`).press("Enter"));
  };
  await open(page, "/");
  await follow(page, "Rename or merge tags");
  await rename("spring", "<Summer>");
  await expect(notice(page, "Renamed “spring” to “<Summer>” on 1 link.")).toBeVisible();
  await rename("print", "<summer>");
  await expect(question(page)).toContainText("Merge these tags?");
  await submit(page, "Confirm");
  expect((await api.link(code)).tags).toEqual(["<Summer>"]);

  await api.send("DELETE", "/tags/old");
  await refused(page, 404, () => rename("old", "new"));
  await expect(page.getByRole("alert")).toContainText("No link here has the tag “old”.");
  await button(page, "Delete").click();
  await submit(page, "Delete tag");
  await expect(page.getByText("No tags yet")).toBeVisible();
});
