.PHONY: run test lint drills bench dist

# Builds quickly and serves on SQLite, with no configuration.
run:
	@scripts/install wasm || echo "Going on without it: the dashboard will be server-rendered only."
	cargo run --locked

# Installs what is missing, then runs every linter and every test, on SQLite and on Postgres.
test:
	scripts/install wasm tests
	scripts/lint
	scripts/test

lint:
	scripts/install wasm tests
	scripts/lint

# A power cut, a full disk, a lost machine, and the real programs that Linkwren works beside.
drills:
	scripts/install tests
	scripts/drills

# The scoreboard of docs/performance.md. It needs two cores to itself.
bench:
	scripts/install wasm bench
	scripts/bench

# An archive and a Debian package of the release binary, in target/dist.
dist:
	scripts/install wasm
	scripts/dist
