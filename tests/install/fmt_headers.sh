#!/usr/bin/env bash
# Lists the sources that rely on what fmt's headers held before release 11, and fails if there are any.
set -euo pipefail
cd "$(dirname "$0")/../.."
sources=(-rl --include='*.cpp' --include='*.hpp' io runtime bindings validation apps benchmarks examples tests)
faults=$(
  { grep -F '<fmt/core.h>' "${sources[@]}" || true; } | sed 's/$/: include <fmt\/format.h>/'
  for file in $(grep -F 'fmt::join' "${sources[@]}"); do
    grep -qF '<fmt/ranges.h>' "$file" || echo "$file: fmt::join needs <fmt/ranges.h>"
  done
)
echo "$faults"
[ -z "$faults" ]
