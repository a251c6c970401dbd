import { existsSync } from "node:fs";
import path from "node:path";

/** An ordinary desktop Chrome, so that clicks count as a person's. */
export const USER_AGENT =
  "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 360, height: 740 };

/** The system's Chromium, or else Playwright's. The headless shell is quickest, as it builds no window for each test. */
function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => path.join(folder, name)),
  );
  return process.env.CHROMIUM || candidates.find((candidate) => existsSync(candidate));
}

export const browserOptions = {
  userAgent: USER_AGENT,
  locale: "en-US",
  viewport: DESKTOP,
  launchOptions: {
    executablePath: findChromium(),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-domain-reliability",
      "--disable-sync",
      "--no-pings",
      "--no-proxy-server",
      // Nothing but loopback resolves, whatever a page or the browser asks for.
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1",
    ],
  },
};
