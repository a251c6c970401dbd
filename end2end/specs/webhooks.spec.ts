import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import {
  button,
  expect,
  expectFault,
  fill,
  follow,
  link,
  notice,
  open,
  question,
  refused,
  revealed,
  submit,
  test,
} from "../support";

test.use({ settings: { outbound_allow: "127.0.0.1" } });

test("a webhook is added, tried, sent again, rotated and deleted", async ({ member: page, api }) => {
  const received: [string, Record<string, string>][] = [];
  let status = 200;
  const endpoint = createServer((request, response) => {
    void text(request).then((body) => {
      received.push([body, request.headers as Record<string, string>]);
      response.writeHead(status).end("<b>thanks</b>");
    });
  }).listen(0, "127.0.0.1");
  await once(endpoint, "listening");
  const address = `127.0.0.1:${(endpoint.address() as AddressInfo).port}/hook`;
  const verify = (secret: string) => new Webhook(secret).verify(...received.at(-1)!);

  await open(page, "/keys");
  await expect(link(page, "Webhooks")).toHaveCount(0);
  await follow(page, "add a webhook");
  await fill(page, { Address: "ftp://files.invalid/" });
  await page.getByLabel("link.updated").uncheck();
  await refused(page, 422, () => submit(page, "Add webhook"));
  await expectFault(page, "Address", /starts with https/);
  await fill(page, { Address: `http://${address}` });
  await submit(page, "Add webhook");
  const first = await revealed(page, "Signing secret");
  await expect(page.getByText("link.created, link.deleted")).toBeVisible();

  const { code } = await api.create({ title: "Tea & cake 🐦" });
  await expect.poll(() => received.length).toBe(1);
  expect(verify(first)).toMatchObject({ type: "link.created", data: { code, title: "Tea & cake 🐦" } });

  await follow(page, address);
  status = 500;
  await submit(page, "Send a test");
  await expect(notice(page, "Not delivered: it answered 500.")).toBeVisible();
  status = 200;
  await page.getByText("webhook.test", { exact: true }).click();
  await expect(page.getByText("<b>thanks</b>").first()).toBeVisible();
  await submit(page, "Send again");
  await expect(notice(page, "Delivered: it answered 200.")).toBeVisible();
  expect(received[2][1]["webhook-id"]).toBe(received[1][1]["webhook-id"]);

  await button(page, "Rotate secret").click();
  await submit(page, "Make new secret");
  const second = await revealed(page, "Signing secret");
  expect(() => verify(second)).toThrow("No matching signature");
  await submit(page, "Send a test");
  for (const secret of [first, second]) expect(verify(secret)).toMatchObject({ type: "webhook.test" });

  await submit(page, "Switch off");
  await expect(page.getByText("This webhook is switched off.")).toBeVisible();
  await button(page, "Delete").click();
  await expect(question(page)).toContainText("will never be sent");
  await submit(page, "Delete webhook");
  await expect(notice(page, "Deleted the webhook to 127.0.0.1.")).toBeVisible();
  endpoint.close().closeAllConnections();
});
