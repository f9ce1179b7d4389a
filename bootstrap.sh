#!/usr/bin/env bash
# Takes a fresh Debian machine to a built isokern. Each step is skipped once it is done.
#   ./bootstrap.sh build   the library and build/bin/isokern
#   ./bootstrap.sh demo    the same, then `isokern demo`
#   ./bootstrap.sh test    also the tests and benchmarks, then runs the tests
# Further arguments go to CMake. A Kokkos on CMAKE_PREFIX_PATH is used if it has OpenMP or CUDA.
set -euo pipefail
cd "$(dirname "$0")"
source cmake/debian.sh

build_packages=(g++ gfortran cmake ninja-build ccache pkgconf libcli11-dev libfmt-dev
  nlohmann-json3-dev zlib1g-dev libcfitsio-dev)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev librandom123-dev libopenblas-dev
  libeigen3-dev libhepmc3-dev)
jobs=${JOBS:-$(nproc)}

# Whether CMake finds KokkosKernels, and a Kokkos with a parallel backend.
has_kokkos() {
  rm -rf .deps/probe
  cmake -S cmake/probe -B .deps/probe -G Ninja "$@" >/dev/null 2>&1
}

configure() {
  if [ ! -f build/build.ninja ]; then
    [ -d .deps/kokkos ] || has_kokkos "$@" || build_debian_kokkos "$PWD/.deps" "$jobs"
    export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$PWD/.deps/kokkos
  fi
  cmake -S . -B build -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "$@"
}

action=${1:-}
case $action in
  build | demo)
    install_packages "${build_packages[@]}"
    [ -f build/build.ninja ] && [ $# -eq 1 ] ||
      configure -DISOKERN_BUILD_TESTS=OFF -DISOKERN_BUILD_BENCHMARKS=OFF "${@:2}"
    cmake --build build --parallel "$jobs"
    [ "$action" = build ] || build/bin/isokern demo
    ;;
  test)
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    configure -DISOKERN_BUILD_TESTS=ON -DISOKERN_BUILD_BENCHMARKS=ON "${@:2}"
    cmake --build build --parallel "$jobs"
    ctest --test-dir build --output-on-failure
    ;;
  *)
    echo "usage: ./bootstrap.sh build|demo|test [CMake options]" >&2
    exit 2
    ;;
esac
