import { get } from "node:http";
import { expect } from "@playwright/test";
import { USER_AGENT } from "./browser";

export interface NewLink {
  long_url?: string;
  alias?: string;
  title?: string;
  tags?: string[];
  expires_at?: string;
  rules?: { when: object; long_url: string }[];
  locked?: boolean;
}

export interface Link {
  code: string;
  short_url: string;
  long_url: string | null;
  title: string | null;
  tags: string[];
  status: string;
  created_at: string;
  expires_at: string | null;
  clicks: number;
}

export class Api {
  constructor(
    private readonly origin: string,
    readonly key: string,
  ) {}

  send(method: string, path: string, body?: object): Promise<Response> {
    return fetch(`${this.origin}/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${this.key}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
  }

  /** Like `send`, for a request that must succeed. */
  async json<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.send(method, path, body);
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return (await response.json()) as T;
  }

  create(link: NewLink = {}): Promise<Link> {
    return this.json("POST", "/links", { long_url: "https://example.com/", ...link });
  }

  link(code: string): Promise<Link> {
    return this.json("GET", `/links/${code}`);
  }

  async links(): Promise<Link[]> {
    return (await this.json<{ items: Link[] }>("GET", "/links")).items;
  }

  /** Reports a link as a visitor would: with no key, and each time from another address. */
  async report({ code }: Link, category = "phishing", details?: string) {
    const response = await fetch(`${this.origin}/v1/reports`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-forwarded-for": nextAddress() },
      body: JSON.stringify({ link: code, category, details }),
    });
    expect(response.status).toBe(202);
  }

  /** The status of each link. */
  statuses(...links: Link[]): Promise<string[]> {
    return Promise.all(links.map(async ({ code }) => (await this.link(code)).status));
  }

  /** Waits until a link has so many clicks. */
  async counted({ code }: Link, clicks: number) {
    await expect.poll(async () => (await this.link(code)).clicks, { intervals: [100] }).toBe(clicks);
  }

  /** Clicks each link so many times on the short host, and waits until all are counted. */
  async click(...plan: [Link, number][]) {
    const totals = () => Promise.all(plan.map(async ([link]) => (await this.link(link.code)).clicks));
    const before = await totals();
    for (const [link, times] of plan) {
      for (let done = 0; done < times; done++) await visit(link.short_url);
    }
    await expect.poll(totals, { intervals: [100] }).toEqual(plan.map(([, times], at) => before[at] + times));
  }
}

let addresses = 0;

/** Another visitor's address, for X-Forwarded-For. The range is reserved for testing. */
export function nextAddress(): string {
  addresses += 1;
  return `198.18.${(addresses >> 8) & 255}.${addresses & 255}`;
}

/** Asks for a short link as a person's browser would, without following it. */
export function visit(url: string, headers: Record<string, string> = {}) {
  const ordinary = {
    "user-agent": USER_AGENT,
    accept: "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "accept-language": "en-US,en;q=0.9",
    "x-forwarded-for": nextAddress(),
  };
  return new Promise<{ status?: number; location?: string }>((resolve, reject) => {
    get(url, { headers: { ...ordinary, ...headers } }, (response) => {
      resolve({ status: response.resume().statusCode, location: response.headers.location });
    }).on("error", reject);
  });
}
