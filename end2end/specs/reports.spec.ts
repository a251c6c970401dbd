import {
  addHistory,
  audit,
  button,
  choose,
  columns,
  expect,
  field,
  follow,
  heading,
  headline,
  link,
  navigate,
  notice,
  open,
  ranked,
  rows,
  submit,
  test,
  visit,
} from "../support";

test.describe("behind a proxy that names the country", () => {
  test.use({ settings: { country_header: "CF-IPCountry" } });

  test("a row is a filter, filters combine, and a chip removes one", async ({ member: page, api }) => {
    const made = await api.create();
    for (const [query, country] of [
      ["?qr", "SE"],
      ["?qr", "SE"],
      ["?qr", "GB"],
      ["", "SE"],
    ]) {
      await visit(made.short_url + query, { "cf-ipcountry": country });
    }
    await api.counted(made, 4);
    await open(page, "/overview?range=7");
    await follow(page, "Sweden");
    await expect(ranked(page, "Scans and clicks")).toHaveText([/^QR scans\s*2$/, /^Link clicks\s*1$/]);
    await follow(page, "QR scans");
    await expect(headline(page, "Clicks").first()).toHaveText("2");
    await expect(headline(page, "Share of clicks")).toHaveText(["50%", "Of 4"]);
    await expect(columns(page)).toHaveCount(7);
    await navigate(page, () => ranked(page, "Top links").getByRole("link").click());
    await expect(heading(page)).toContainText(made.code);
    await follow(page, "Country Sweden: remove this filter");
    await expect(ranked(page, "Countries")).toHaveText([/^Sweden\s*2$/, /^United Kingdom\s*1$/]);
  });
});

test.describe("on a server of its own", () => {
  test.use({ settings: {} });

  test("a campaign's report sorts, compares, prints and is shared", async ({
    member: page,
    api,
    server,
    anotherBrowser,
  }) => {
    const [poster, flyer] = [await api.create({ tags: ["spring"] }), await api.create({ tags: ["spring"] })];
    await addHistory(server, [
      { link: flyer, daysAgo: 10, visitor: 1 },
      { link: poster, daysAgo: 3, visitor: 1 },
    ]);
    await open(page, "/overview?range=7");
    await choose(page, "Tag", "spring");
    const listed = page.locator(".by-link").getByRole("rowheader");
    await expect(listed).toContainText([poster.code, flyer.code]);
    await follow(page, "Clicks");
    await expect(listed).toContainText([flyer.code, poster.code]);
    await follow(page, "Compare with the period before");
    await expect(columns(page).nth(3)).toHaveAccessibleName(/: 1 click, .*: 1 click$/);

    await submit(page, "Make a share link");
    const guest = await anotherBrowser();
    await open(guest, await page.getByText(/^http\S+\/shared\//).innerText());
    await expect(guest.locator(".by-link").getByRole("rowheader")).toHaveCount(2);

    await page.emulateMedia({ media: "print" });
    await expect(page.getByText(/with days cut in UTC$/)).toBeVisible();
    await expect(link(page, "Overview")).toBeHidden();
    await expect(button(page, "Revoke the share link")).toBeHidden();
  });

  test("when the range moves on, the files follow the screen @script", async ({ member: page, api, server }) => {
    const made = await api.create();
    await open(page, `/links/${made.code}?range=all`);
    const file = page.locator("a", { hasText: "Days and breakdowns" });
    const before = await file.getAttribute("href");
    // An earlier click changes the days of All, as midnight changes those of any range.
    await addHistory(server, [{ link: made, daysAgo: 3, visitor: 1 }]);
    await expect(headline(page, "Clicks").first()).toHaveText("1");
    expect(await file.getAttribute("href")).not.toBe(before);
  });
});

test("a QR code's look goes into its downloads, unless it would not scan", async ({ member: page, api }) => {
  const made = await api.create({ tags: ["print"] });
  await open(page, `/links/${made.code}/qr`);
  await expect(page.getByText(/at least \d+ mm wide/)).toBeVisible();
  await page.getByText("Change how it looks").click();
  await choose(page, "Error correction", "H");
  await expect(link(page, "Download PDF")).toHaveAttribute("href", /correction=H/);
  await open(page, `/links/${made.code}/qr?color=cccccc`);
  await expect(page.getByRole("alert")).toContainText("contrast");
  await expect(link(page, "Download PDF")).toHaveCount(0);

  await open(page, "/overview?tag=print");
  await follow(page, "QR codes");
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Labels, A4").click()]);
  expect(download.suggestedFilename()).toBe("labels-print.pdf");
});

test("a broken link is marked, and found from the overview", async ({ member: page, api }) => {
  const made = await api.create({ long_url: "https://gone.invalid/" });
  await api.create();
  await open(page, `/links/${made.code}/settings`);
  await submit(page, "Check now");
  await expect(notice(page, "The destination is broken.")).toBeVisible();
  await follow(page, "Overview");
  await follow(page, "Show the broken links");
  await expect(rows(page)).toHaveText([new RegExp(`${made.code}.*Broken`)]);
});

test("one's own time zone is chosen on the Account page", async ({ member: page }) => {
  await open(page, "/account");
  await field(page, "Show and read times in").selectOption("Asia/Tokyo");
  await submit(page, "Save time zone");
  await open(page, "/overview");
  await expect(page.getByText(/Days are cut in UTC.*Times are shown in Asia\/Tokyo/)).toBeVisible();
});

test.describe("as an admin", () => {
  test.use({ role: "admin" });

  test("one press makes a misprint lead to its link", async ({ member: page, api }) => {
    const made = await api.create({ alias: `spring-poster-${Date.now()}` });
    const misprint = made.short_url.replace("spring", "sprng");
    for (let time = 0; time < 3; time++) await visit(misprint);
    await expect(async () => {
      await open(page, "/misprints");
      await expect(page.getByText("3 visits")).toBeVisible({ timeout: 500 });
    }).toPass();
    await navigate(page, () => page.getByRole("button", { name: /^Lead it there: sprng/ }).click());
    expect(await visit(misprint)).toEqual({ status: 302, location: made.long_url });
  });

  test("axe-core finds nothing serious in reports and QR codes @script", async ({ member: page, api }) => {
    const made = await api.create({ tags: ["print"] });
    await api.click([made, 2]);
    for (const path of [
      "/overview?tag=print&range=7&source=link&device=desktop&compare=1",
      "/qr?tag=print&margin=2",
      "/misprints",
    ]) {
      await open(page, path);
      await audit(page);
    }
  });
});
