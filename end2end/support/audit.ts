import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { DESKTOP, PHONE } from "./browser";

/** Asserts that nothing makes the page scroll sideways, on a phone or a desktop. */
export async function expectToFit(page: Page) {
  for (const viewport of [PHONE, DESKTOP]) {
    await page.setViewportSize(viewport);
    const excess = await page.locator("html").evaluate((html) => html.scrollWidth - html.clientWidth);
    expect.soft(excess, `overflow of ${page.url()} at ${viewport.width} px`).toBeLessThanOrEqual(0);
  }
}

const TARGETS = "button, .button, select, summary, nav a, input:not([type=checkbox], [type=radio]), label.tick";

async function expectRoomForThumbs(page: Page) {
  await page.setViewportSize(PHONE);
  const small = await page
    .locator(".framed")
    .locator(TARGETS)
    .filter({ visible: true })
    .evaluateAll((targets) =>
      targets
        .filter((target) => target.getBoundingClientRect().height < 44)
        .map(({ outerHTML }) => outerHTML.slice(0, 120)),
    );
  expect.soft(small, `targets under 44 px on ${page.url()}`).toEqual([]);
}

/** Asserts that the page suits a phone, and that axe-core finds nothing serious in either theme. Needs scripting. */
export async function audit(page: Page) {
  await expectRoomForThumbs(page);
  await expectToFit(page);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    // Legacy mode opens no second page, which only frames would need.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const findings = (await axe.analyze()).violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    expect.soft(findings, `${page.url()} in ${colorScheme}`).toEqual([]);
  }
}
