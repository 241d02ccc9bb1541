#!/usr/bin/env bash
# Writes the type stubs of the Python package's native module from its Rust source. It needs maturin.
#
#   scripts/python-stubs.sh [--check]      (--check only fails if they are stale)
set -euo pipefail
cd "$(dirname "$0")/.."

stubs=python/formic/_native.pyi
maturin generate-stubs --quiet --out target/stubs
fresh=$(find target/stubs -name '*.pyi')
# The generator does not import what annotations in strings refer to.
sed -i '0,/^from /s//import collections.abc\nimport numpy.typing\nimport typing\nfrom /' "$fresh"
if [[ ${1:-} == --check ]]; then
    diff "$stubs" "$fresh" || { echo "$stubs is stale; run scripts/python-stubs.sh" >&2; exit 1; }
else
    cp "$fresh" "$stubs"
fi
