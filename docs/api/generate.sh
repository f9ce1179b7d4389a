#!/usr/bin/env bash
# generate.sh FOLDER writes the API reference there: C++ and C by Doxygen, and Python by pdoc.
# It fails if a public type, function or constant has no comment. It needs doxygen, and the
# Python package in build/, as `./bootstrap.sh docs` provides.
set -euo pipefail
mkdir -p "$1"
ISOKERN_API_FOLDER=$(cd "$1" && pwd)
export ISOKERN_API_FOLDER
cd "$(dirname "$0")/../.."

PYTHONPATH=build/python .deps/venv/bin/pdoc --docformat markdown --no-show-source \
  --template-directory docs/api \
  --output-directory "$ISOKERN_API_FOLDER/python" isokern isokern.plot

# A member of a type needs no comment where its name and its type's comment say all.
warnings=$(doxygen docs/api/Doxyfile 2>&1)
if grep -vE '^$| of (class|struct) .* is not documented' <<<"$warnings" >&2; then exit 1; fi
