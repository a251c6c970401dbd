"""Today's ClickHouse engine, from chdb-core, behind as much of the server's HTTP interface as Linkwren uses."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from chdb.session import Session

PORT, FOLDER = int(sys.argv[1]), Path(sys.argv[2])
ENGINE, TURN = Session(str(FOLDER / "data")), threading.Lock()


def run(database, body):
    statement, marker, rows = body.partition(b" FORMAT RowBinary\n")
    with TURN:
        ENGINE.query(f"USE {database}")
        if not marker:
            return ENGINE.query(body.decode(), "RowBinary").bytes()
        # The library takes statements as text, so the rows go through a file.
        (FOLDER / "rows").write_bytes(rows)
        ENGINE.query(f"{statement.decode()} FROM INFILE '{FOLDER / 'rows'}' FORMAT RowBinary")
        return b""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        [database] = parse_qs(urlsplit(self.path).query).get("database", ["default"])
        try:
            status, reply = 200, run(database, self.rfile.read(int(self.headers["Content-Length"])))
        except RuntimeError as error:
            status, reply = 500, str(error).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


print("ClickHouse", ENGINE.query("SELECT version()", "TSV"), end="", flush=True)
ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
