#!/usr/bin/env bash
# other_kokkos.sh BUILD checks that find_package(isokern) takes a copy of the library's Kokkos, and
# refuses one of another version or with other options.
source "$(dirname "$0")/common.sh"

cmake --install "$1" --prefix installed >/dev/null
cp -r "$(realpath "$Kokkos_DIR/../../..")" copy
mkdir application
cat >application/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(application LANGUAGES CXX)
find_package(Kokkos REQUIRED PATHS "$PWD/copy" NO_DEFAULT_PATH)
find_package(isokern REQUIRED PATHS "$PWD/installed")
END
configure() {
  rm -rf build
  cmake -S application -B build -G Ninja 2>&1 | tr -s ' \n' ' ' >said
}
configure

# expect_refusal EDIT REASON
expect_refusal() {
  sed -i "$1" "$(find copy -name KokkosCore_config.h)"
  if configure; then
    echo "A Kokkos that $2 was accepted." >&2
    return 1
  fi
  grep -o "isokern was built with another Kokkos than this application's, which.* $2[,.]" said
}
expect_refusal '/define KOKKOS_ENABLE_SERIAL/d' 'lacks ENABLE_SERIAL'
expect_refusal 's/define KOKKOS_VERSION .*/define KOKKOS_VERSION 99999/' 'is release 9.99.99'
