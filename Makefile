.PHONY: run test lint

# Builds quickly and serves on SQLite, with no configuration.
run:
	@scripts/install wasm || echo "Going on without it: the dashboard will be server-rendered only."
	cargo run --locked

# Installs what is missing, then runs every linter and every test, on SQLite and on Postgres.
test:
	scripts/install wasm tests
	scripts/lint
	scripts/with-postgres scripts/test

lint:
	scripts/install wasm tests
	scripts/lint
