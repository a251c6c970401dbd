import type { Locator, Page } from "@playwright/test";
import { button, columns, expect, field, link, navigate, open, rows, test, unique } from "../support";

/** Presses Tab until the target has the focus, which must be visible. */
async function tabTo(page: Page, target: Locator) {
  for (let presses = 0; presses < 60; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) break;
    await page.keyboard.press("Tab");
  }
  await expect(target).toBeFocused();
  await expect(target).toHaveCSS("outline-style", "solid");
}

test("a link is made and deleted by keyboard alone", async ({ page, account, api }) => {
  const enter = () => navigate(page, () => page.keyboard.press("Enter"));
  const alias = unique("typed");
  await open(page, "/login");
  await expect(field(page, "Email")).toBeFocused();
  await page.keyboard.insertText(account.email);
  await page.keyboard.press("Tab");
  await page.keyboard.insertText(account.password);
  await enter();

  await expect(field(page, "Long URL")).toBeFocused();
  await page.keyboard.insertText("example.com/keys");
  await tabTo(page, page.getByText("Alias, expiry, tags and UTM"));
  await page.keyboard.press("Enter");
  await tabTo(page, field(page, "Alias"));
  await page.keyboard.insertText(alias);
  await enter();

  await tabTo(page, rows(page).getByRole("link").first());
  await enter();
  await tabTo(page, link(page, "Skip to the content"));
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await expect(link(page.getByRole("main"), "Links")).toBeFocused();
  await tabTo(page, link(page, "Settings"));
  await enter();

  await tabTo(page, button(page, "Delete"));
  await page.keyboard.press("Enter");
  await expect(button(page, "Cancel")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(button(page, "Delete")).toBeFocused();
  await page.keyboard.press("Enter");
  await tabTo(page, button(page, "Delete link"));
  await enter();
  expect((await api.link(alias)).status).toBe("deleted");
});

test("the chart is one stop for Tab, with arrow keys inside @script", async ({ member: page }) => {
  await open(page, "/overview?range=7");
  await tabTo(page, columns(page).last());
  for (const [key, day] of [
    ["ArrowLeft", 5],
    ["End", 6],
    ["Home", 0],
    ["ArrowRight", 1],
  ] as const) {
    await page.keyboard.press(key);
    await expect(columns(page).nth(day)).toBeFocused();
  }
  await page.keyboard.press("Tab");
  await expect(page.getByText("Show as a table").first()).toBeFocused();
});
