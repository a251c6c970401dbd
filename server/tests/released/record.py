#!/usr/bin/env python3
"""Has a release make a little of everything, and keeps what it wrote and answered. See README.md.

usage: record.py BINARY FOLDER   (on Postgres if TEST_POSTGRES_URL is set)
"""

import datetime
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PORT = 3000
OWNER = "admin@example.com"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
RETRIED = {"long_url": "https://example.com/once", "title": "Größe", "tags": ["print"]}


def ask(method: str, host: str, path: str, headers: dict[str, str], body: Any = None) -> tuple[int, str, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", PORT)
    connection.request(method, path, None if body is None else json.dumps(body), {"Host": host} | headers)
    answer = connection.getresponse()
    return answer.status, answer.getheader("Location", ""), answer.read()


def visit(name: str) -> list[int | str]:
    code, _, host = name.partition("@")
    return list(ask("GET", host or "127.0.0.1", f"/{code}", {"User-Agent": BROWSER})[:2])


class Release:
    def __init__(self, binary: str, home: Path, postgres: str | None) -> None:
        self.binary, self.home = binary, home
        self.environment = os.environ | {"LINKWREN_BACKUP_EVERY_SECS": "0", "LINKWREN_CHECK_DESTINATIONS": "false"}
        self.is_first = self.run("--version").split()[1] == "0.1.0"
        if self.is_first:
            del self.environment["LINKWREN_CHECK_DESTINATIONS"]
        if postgres:
            self.environment["LINKWREN_DATABASE_URL"] = postgres
        self.run("user", "add", OWNER, "--role", "admin", "--password-stdin", stdin="plum-orbit-canoe-71")
        self.key = self.run("key", "add", OWNER).strip()

    def run(self, *words: str, stdin: str = "") -> str:
        return subprocess.check_output(
            [self.binary, *words], cwd=self.home, env=self.environment, input=stdin, text=True
        )

    def serve(self) -> subprocess.Popen[str]:
        server = subprocess.Popen(
            [self.binary, "serve"], cwd=self.home, env=self.environment, stdout=subprocess.PIPE, text=True
        )
        assert server.stdout and any("is listening" in line for line in server.stdout)
        return server

    def api(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"} | (headers or {})
        status, _, answer = ask(method, "localhost", path, headers, body)
        assert status < 300, (path, answer)
        return json.loads(answer or "null")

    def link(self, alias: str, **fields: Any) -> str:
        self.api("POST", "/v1/links", {"long_url": f"https://example.com/{alias}", "alias": alias} | fields)
        return f"{alias}@{fields['domain']}" if "domain" in fields else alias

    def fill(self) -> list[str]:
        """Returns the names of its links."""
        names = [self.link(alias) for alias in ("Spring-Sale", "gone-away", "taken-down", "moved-link")]
        self.api("DELETE", "/v1/links/gone-away")
        self.api("POST", "/v1/links/taken-down/takedown", {"reason": "Phishing"})
        self.api("PATCH", "/v1/links/moved-link", {"long_url": "https://example.org/new"})
        if self.is_first:
            return names
        self.api("POST", "/v1/domains", {"host": "go.example.test"})
        self.api("POST", "/v1/workspaces", {"name": "Marketing"})
        self.api("POST", "/v1/moderation/rules", {"pattern": "bad.example", "reason": "Malware"})
        (self.home / "links.csv").write_text("alias,url,clicks\nbrought-in,https://example.com/old,7\n")
        self.run("import", "links.csv", "--workspace", "Marketing")
        return names + [
            "brought-in",
            self.link("own-domain", domain="go.example.test"),
            self.link("by-rule", rules=[{"when": {"device": ["desktop"]}, "long_url": "https://example.org/desktop"}]),
            self.link("with-password", password="open sesame"),
            self.link("used-up", max_clicks=1, fallback_url="https://example.org/over"),
            self.link("in-print", locked=True),
        ]


def record(binary: str, folder: Path, home: Path, postgres: str | None) -> None:
    release, day = Release(binary, home, postgres), datetime.datetime.now(datetime.UTC).date().isoformat()
    with release.serve() as server:
        try:
            code = release.api("POST", "/v1/links", RETRIED, {"Idempotency-Key": "once"})["code"]
            names = [code, *release.fill()]
            visits = [{name: visit(name) for name in names} for _ in range(2)][-1]
            time.sleep(5)
            paths = ["/v1/links", "/v1/links?q=gr%C3%B6%C3%9Fe", "/v1/export?format=json"]
            paths += [] if release.is_first else ["/v1/workspaces/Marketing/members", "/v1/moderation/rules"]
            answers = {path: release.api("GET", path) for path in paths}
            stats = f"/v1/links/{code}/stats?from={day}&to={day}"
            answers[stats] = {name: it for name, it in release.api("GET", stats).items() if name != "hours"}
            document = release.api("GET", "/v1/openapi.json")
        finally:
            server.terminate()
    shutil.copytree(home / "data/clicks", folder / "data/clicks")
    if postgres:
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", postgres], text=True)
        database = "".join(line for line in dump.splitlines(keepends=True) if not line.startswith("\\")).encode()
    else:
        database = (home / "data/linkwren.db").read_bytes()
    packed = folder / "data" / ("linkwren.sql.zst" if postgres else "linkwren.db.zst")
    subprocess.run(["zstd", "-19", "-q", "-o", packed], input=database, check=True)
    retry = {"key": "once", "request": RETRIED, "code": code}
    expected = {"key": release.key, "day": day, "answers": answers, "visits": visits, "retry": retry}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n")
    if folder.parent.name == "released":
        promised = {name: part for name, part in document.items() if name not in ("servers", "info")}
        (folder / "openapi.json").write_text(json.dumps(promised, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(os.path.abspath(sys.argv[1]), Path(sys.argv[2]).resolve(), Path(scratch), os.getenv("TEST_POSTGRES_URL"))
