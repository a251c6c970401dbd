import { execFile, spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { Api } from "./api";
import { freshDatabase, type Database } from "./database";

const BINARY = path.resolve(process.env.LINKWREN ?? path.join(import.meta.dirname, "../../target/debug/linkwren"));

export type Role = "creator" | "moderator" | "admin";
/** Named as in linkwren.toml. */
export type Settings = Record<string, string>;

export interface Account {
  email: string;
  password: string;
}

export const PASSWORD = "a long enough password";

/** Credentials that no other test has. */
export function newcomer(name = "creator"): Account {
  return { email: `${unique(name)}@example.com`, password: PASSWORD };
}

export function unique(stem: string): string {
  return `${stem}-${randomBytes(4).toString("hex")}`;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** The real binary, on a loopback port and a database of its own. */
export class Server {
  /** All that it has printed. */
  output = "";
  readonly dashboard: string;
  readonly dataDir: string;
  private readonly env: NodeJS.ProcessEnv;
  private readonly child: ChildProcess;
  private readonly closed: Promise<unknown>;

  static async start(settings: Settings = {}): Promise<Server> {
    const folder = await mkdtemp(path.join(tmpdir(), "linkwren-end2end-"));
    const server = new Server(folder, await freshDatabase(), await freePort(), settings);
    try {
      await expect.poll(() => server.output, { intervals: [25], timeout: 30_000 }).toContain("is listening on");
    } catch (error) {
      await server.stop();
      throw error;
    }
    return server;
  }

  private constructor(
    private readonly folder: string,
    private readonly database: Database | undefined,
    readonly port: number,
    settings: Settings,
  ) {
    this.dashboard = `http://localhost:${port}`;
    this.dataDir = path.join(folder, "data");
    const all = {
      data_dir: this.dataDir,
      listen: `127.0.0.1:${port}`,
      dashboard_url: this.dashboard,
      short_url: `http://127.0.0.1:${port}`,
      // Each browser then has an address, and so a sign-in allowance, of its own.
      trusted_proxies: "127.0.0.1",
      create_per_minute: "0",
      ...(database && { database_url: database.url }),
      ...settings,
    };
    this.env = Object.fromEntries([
      ...Object.entries(process.env).filter(([name]) => !name.startsWith("LINKWREN")),
      ...Object.entries(all).map(([name, value]) => [`LINKWREN_${name.toUpperCase()}`, value] as const),
    ]);
    this.child = spawn(BINARY, ["serve"], { cwd: folder, env: this.env });
    this.closed = new Promise((resolve) => this.child.on("close", resolve));
    this.child.on("error", (error) => (this.output += `${error.message}. Build it, or set LINKWREN to its path.`));
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => (this.output += text));
    }
  }

  /** Runs a command on this server's data, and returns what it printed. */
  async cli(args: string[], input?: string): Promise<string> {
    const running = promisify(execFile)(BINARY, args, { cwd: this.folder, env: this.env });
    running.child.stdin?.end(input);
    return (await running).stdout.trim();
  }

  async addAccount(role: Role = "creator", account = newcomer(role)): Promise<Account> {
    await this.cli(["user", "add", account.email, "--role", role, "--password-stdin"], account.password);
    return account;
  }

  async apiFor(account: Account): Promise<Api> {
    return new Api(this.dashboard, await this.cli(["key", "add", account.email]));
  }

  async stop() {
    this.child.kill("SIGKILL");
    await this.closed;
    await this.database?.drop();
    await rm(this.folder, { recursive: true, force: true });
  }
}
