import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { request } from "@playwright/test";
import type { Link } from "./api";
import { USER_AGENT } from "./browser";
import type { Account, Server } from "./server";

export interface PastClick {
  link: Link;
  /** At least 1. Yesterday is skipped until 10 minutes past midnight, so tests keep to 2 or more. */
  daysAgo: number;
  /** Clicks with the same number are one person's. */
  visitor: number;
  user_agent?: string;
}

const MAX_BLOCK = 128 * 1024;

/** A zstd frame of uncompressed blocks (RFC 8878), as Node 20 has no zstd. */
function zstdFrame(content: Buffer): Buffer {
  const parts: Buffer[] = [Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38])];
  for (let at = 0; at < content.length; at += MAX_BLOCK) {
    const [header, block] = [Buffer.alloc(3), content.subarray(at, at + MAX_BLOCK)];
    const isLast = at + MAX_BLOCK >= content.length;
    header.writeUIntLE((block.length << 3) | Number(isLast), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

const dayOf = (daysAgo: number) => new Date(Date.now() - daysAgo * 86_400_000).toISOString().slice(0, 10);

/** The API does not tell a link's id, but a moderator's way from the link to its case does. */
async function idsOf({ dashboard }: Server, moderator: Account, links: Iterable<Link>) {
  const session = await request.newContext({ baseURL: dashboard, extraHTTPHeaders: { origin: dashboard } });
  await session.post("/login", { form: { _action: "sign_in", ...moderator } });
  const ids = new Map<Link, number>();
  for (const link of links) {
    const page = await (await session.get(`/links/${link.code}`)).text();
    const id = Number(/\?subject=link(?::|%3A)(\d+)/.exec(page)?.[1]);
    if (!Number.isSafeInteger(id)) throw new Error(`The page of ${link.code} gives no usable id.`);
    ids.set(link, id);
  }
  await session.dispose();
  return ids;
}

/** Gives links a past, by writing it to the archive and reprocessing. This needs a server of the test's own. */
export async function addHistory(server: Server, clicks: PastClick[]) {
  const ids = await idsOf(server, await server.addAccount("moderator"), new Set(clicks.map(({ link }) => link)));
  const ages = [...new Set(clicks.map(({ daysAgo }) => daysAgo))];
  for (const age of ages) {
    const day = dayOf(age);
    const events = clicks
      .filter(({ daysAgo }) => daysAgo === age)
      .map(({ link, visitor, user_agent = USER_AGENT }, index) => ({
        id: `${age.toString(16)}-${index.toString(16)}`,
        time: `${day}T12:00:00Z`,
        link_id: ids.get(link),
        code: link.code,
        visitor,
        country: null,
        referrer: null,
        user_agent,
        head: false,
        prefetch: false,
        crawler_range: false,
        scanning: false,
      }));
    const lines = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    const folder = path.join(server.dataDir, "clicks", `day=${day}`);
    await mkdir(folder, { recursive: true });
    await writeFile(path.join(folder, `1-1-${events.length}.jsonl.zst`), zstdFrame(lines));
  }
  await server.cli(["clicks", "reprocess", "--from", dayOf(Math.max(...ages)), "--to", dayOf(Math.min(...ages))]);
}
