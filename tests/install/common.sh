# Shared by the scripts beside it. It leaves the shell in a new folder outside the checkout.
set -euo pipefail
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"

# expect_output SOURCE COMMAND... runs an example, and looks for each line that it says it prints.
expect_output() {
  local output expected lines=0
  output=$("${@:2}" | sed 's/ *$//')
  while IFS= read -r expected; do
    grep -qxF -- "$expected" <<<"$output" || {
      printf '%s printed\n%s\nand not\n%s\n' "$1" "$output" "$expected" >&2
      return 1
    }
    lines=$((lines + 1))
  done < <(sed -n 's/ \*\/$//; s/.*Prints: //p' "$project/examples/$1")
  [ "$lines" -gt 0 ]
  echo "ok: $1"
}

# Builds and runs the examples against the installation in PREFIX, with CMake and with pkg-config.
check_installation() {
  cmake -S "$project/examples" -B examples -G Ninja -DCMAKE_PREFIX_PATH="$1" >/dev/null
  cmake --build examples
  for name in gp linalg pixel tracks sky box unweight runtime saved_counts views team serial; do
    expect_output $name.cpp examples/example_$name
  done
  printf '<init>\n2212 2212 1 1 0 0 0 0 4 1\n2 0 2 1\n</init>\n<event>\n 1 1 2.0 1 1 1\n 21 -1 0 0 0 0 0 0 1 1 0 0 9\n</event>\n' >one.lhe
  examples/example_event_files kept.lhe one.lhe | grep -x 'kept 1 of 1'
  expect_output invert.c examples/example_invert

  local flags
  read -ra flags < <(pkg-config --cflags --libs "$(find "$1"/lib* -name isokern.pc)")
  cc "$project/examples/invert.c" "${flags[@]}" -o invert
  expect_output invert.c ./invert
  local folder with_files
  folder=$(dirname "$(find "$1"/lib* -name isokern.pc)")
  read -ra with_files < <(PKG_CONFIG_PATH=$folder pkg-config --cflags --libs isokern-files)
  cc "$project/tests/bindings/gp_test.c" "${with_files[@]}" -o gp_test
  ./gp_test
  [ -f examples/example_pairs ] || return 0
  expect_output pairs.f90 examples/example_pairs
  expect_output madevent.f90 examples/example_madevent
  gfortran "$project/examples/pairs.f90" "${flags[@]}" -o pairs
  expect_output pairs.f90 ./pairs
}
