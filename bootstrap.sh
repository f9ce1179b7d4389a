#!/usr/bin/env bash
# Takes a fresh Debian machine to a built isokern. Each step is skipped once it is done.
#   ./bootstrap.sh packages   only installs what a build needs, as for `pip install`
#   ./bootstrap.sh build      the library and build/bin/isokern
#   ./bootstrap.sh demo       the same, then `isokern demo`
#   ./bootstrap.sh test       also the Python package, the tests and the benchmarks; runs the tests
#   ./bootstrap.sh sanitize   the C and C++ tests, by clang with ASan and UBSan, in build-sanitize/
#   ./bootstrap.sh threads    the C and C++ tests on Kokkos' Threads backend, in build-threads/
#   ./bootstrap.sh deb        a Debian package, in build-deb/
# Further arguments go to CMake. A Kokkos on CMAKE_PREFIX_PATH is used if it has OpenMP or CUDA.
set -euo pipefail
cd "$(dirname "$0")"
source cmake/debian.sh

build_packages=(g++ gfortran cmake ninja-build ccache pkgconf libcli11-dev libfmt-dev
  nlohmann-json3-dev zlib1g-dev libcfitsio-dev libopenmpi-dev openmpi-bin python3-dev python3-venv)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev librandom123-dev libopenblas-dev
  libeigen3-dev libhepmc3-dev libgsl-dev make)
jobs=${JOBS:-$(nproc)}
export CCACHE_BASEDIR=$PWD # Lets checkouts share what they have compiled.

configure() {
  if [ ! -f build/build.ninja ]; then
    provide_kokkos "$PWD/.deps" "$jobs" "$@"
    export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$PWD/.deps/kokkos
  fi
  cmake -S . -B build -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "$@"
}

provide_python() {
  cmp -s tests/requirements.txt .deps/venv/requirements.txt && return
  echo "Installing tests/requirements.txt into .deps/venv"
  python3 -m venv .deps/venv
  .deps/venv/bin/pip install --quiet --prefer-binary --requirement tests/requirements.txt
  cp tests/requirements.txt .deps/venv/
}

action=${1:-}
case $action in
  packages)
    install_packages "${build_packages[@]}"
    ;;
  build | demo)
    install_packages "${build_packages[@]}"
    [ -f build/build.ninja ] && [ $# -eq 1 ] ||
      configure -DISOKERN_BUILD_TESTS=OFF -DISOKERN_BUILD_BENCHMARKS=OFF "${@:2}"
    cmake --build build --parallel "$jobs"
    [ "$action" = build ] || build/bin/isokern demo
    ;;
  test)
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    provide_python
    configure -DISOKERN_BUILD_TESTS=ON -DISOKERN_BUILD_BENCHMARKS=ON -DISOKERN_BUILD_PYTHON=ON \
      -DPython_EXECUTABLE="$PWD/.deps/venv/bin/python" "${@:2}"
    cmake --build build --parallel "$jobs"
    ctest --test-dir build --output-on-failure --parallel "$jobs"
    ;;
  sanitize)
    install_packages "${build_packages[@]}" "${test_packages[@]}" clang-22 libclang-rt-22-dev \
      libomp-22-dev llvm-22
    [ -d .deps/kokkos ] || build_debian_kokkos "$PWD/.deps" "$jobs"
    CC=clang-22 CXX=clang++-22 cmake --preset sanitize \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${@:2}"
    cmake --build build-sanitize --parallel "$jobs"
    ctest --preset sanitize --parallel "$jobs"
    ;;
  threads)
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    [ -d .deps/threads/kokkos ] || build_debian_kokkos "$PWD/.deps/threads" "$jobs" PTHREAD
    cmake --preset threads -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${@:2}"
    cmake --build build-threads --parallel "$jobs"
    ctest --preset threads
    ;;
  deb)
    install_packages "${build_packages[@]}" dpkg-dev file
    [ -d .deps/kokkos ] || build_debian_kokkos "$PWD/.deps" "$jobs"
    cmake --preset deb "${@:2}"
    cmake --build build-deb --parallel "$jobs" --target package
    ;;
  *)
    echo "usage: ./bootstrap.sh packages|build|demo|test|sanitize|threads|deb [CMake options]" >&2
    exit 2
    ;;
esac
