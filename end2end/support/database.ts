import { randomBytes } from "node:crypto";
import pg from "pg";

export interface Database {
  url: string;
  drop(): Promise<void>;
}

async function run(url: string, statement: string) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** A fresh database on the Postgres at TEST_POSTGRES_URL. Without that variable, the server uses SQLite. */
export async function freshDatabase(): Promise<Database | undefined> {
  const admin = process.env.TEST_POSTGRES_URL;
  if (!admin) return undefined;
  const name = `end2end_${randomBytes(8).toString("hex")}`;
  await run(admin, `CREATE DATABASE ${name}`);
  const url = new URL(admin);
  url.pathname = `/${name}`;
  return { url: url.href, drop: () => run(admin, `DROP DATABASE ${name} WITH (FORCE)`) };
}
