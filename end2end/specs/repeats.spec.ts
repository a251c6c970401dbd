// A form that is posted again does its work once, and gets the same answer.

import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import {
  Api,
  button,
  confirmPassword,
  expect,
  fill,
  heading,
  navigate,
  newcomer,
  notice,
  open,
  revealed,
  submit,
  test,
} from "../support";

/**
 * Presses a button twice, with replies 500 ms late. A browser hangs up on its first post when it sends the second, and
 * may never send it. So each post is also sent ahead by a client whose answer, and cookie, the page does not get.
 */
async function pressTwice(page: Page, name: string) {
  await page.route("**", async (route, request) => {
    if (request.method() === "POST") {
      const headers = await request.allHeaders();
      await fetch(request.url(), { method: "POST", headers, body: request.postData(), redirect: "manual" });
      await sleep(500);
    }
    await route.continue();
  });
  await navigate(page, () => button(page, name).dblclick());
  await page.unrouteAll({ behavior: "wait" });
}

test("Create key makes one key, and shows it", async ({ member: page, server }) => {
  const keys = page.getByRole("listitem").filter({ hasText: "Newsletter" });
  await open(page, "/keys");
  await fill(page, { Name: "Newsletter" });
  await confirmPassword(page, "create_key");
  await pressTwice(page, "Create key");
  await new Api(server.dashboard, await revealed(page, "New API key")).create();
  await expect(keys).toHaveCount(1);
  await navigate(page, () => page.reload());
  await expect(keys).toHaveCount(1);
});

test("Change password says that it is changed", async ({ member: page, account }) => {
  await open(page, "/account");
  await fill(page, { "Current password": account.password, "New password": "another long password" });
  await pressTwice(page, "Change password");
  await expect(notice(page, "Password changed")).toBeVisible();
  await expect(heading(page)).toHaveText("Account");
});

test("Shorten makes one link", async ({ member: page, api }) => {
  await open(page, "/");
  await fill(page, { "Long URL": "https://example.com/" });
  await pressTwice(page, "Shorten");
  await expect(page.getByRole("status", { name: "Your new link" })).toBeVisible();
  expect(await api.links()).toHaveLength(1);
});

test.describe("on a new server", () => {
  test.use({ settings: {} });

  test("set-up and an invitation each sign their person in", async ({ page, server, anotherBrowser }) => {
    const [admin, invited, guest] = [newcomer(), newcomer(), await anotherBrowser()];
    await open(page, /http\S+\/setup\S*/.exec(server.output)![0]);
    await fill(page, { Email: admin.email, Password: admin.password });
    await pressTwice(page, "Create account");
    await expect(heading(page)).toHaveText("Links");

    await open(page, "/people");
    await fill(page, { Email: invited.email });
    await submit(page, "Invite");
    await open(guest, await revealed(page, "Invitation link"));
    await fill(guest, { Password: invited.password });
    await pressTwice(guest, "Create account");
    await expect(heading(guest)).toHaveText("Links");
  });
});
