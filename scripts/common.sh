# shellcheck shell=bash
# Sourced by the other scripts: goes to the project's root and puts its programs on the PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=${CARGO_TARGET_DIR:-$PWD/target}
# Programs from conda-forge, kept between checkouts.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/linkwren/tools
# The same for those from PyPI.
export python=${tools%/*}/python

find_programs() {
  local folder
  for folder in /usr/lib/postgresql/*/bin; do
    if [ -x "$folder/initdb" ]; then PATH=$folder:$PATH; fi
  done
  export PATH=$PATH:/usr/sbin:$tools/bin
}
find_programs
export LINKWREN=$target/debug/linkwren

has() { command -v "$1" >/dev/null; }
free_port() { node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })'; }
