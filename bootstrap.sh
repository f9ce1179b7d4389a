#!/usr/bin/env bash
# Takes a fresh Debian machine to a built isokern. Each step is skipped once it is done.
set -euo pipefail
cd "$(dirname "$0")"
source cmake/cuda_kokkos.sh

usage() {
  cat <<'END'
usage: ./bootstrap.sh ACTION [--gpu sm_80|none|auto] [CMake options]
  packages   Installs the Debian packages that a build needs, as before `pip install`.
  build      Builds the library and the program build/bin/isokern.
  demo       Builds those, and runs a small job of each kind with `isokern demo`.
  test       Also builds the Python package, the tests and the benchmarks, and runs the tests.
  docs       Builds the Python package, and writes the API reference to build/api/index.html.
  cuda       Builds and tests in build-cuda/ for the GPU, or for sm_90 if this machine has none.
  sanitize   Runs the C and C++ tests under clang's ASan and UBSan, in build-sanitize/.
  threads    Runs the C and C++ tests on Kokkos' Threads backend, in build-threads/.
  deb        Makes a Debian package for the CPU, in build-deb/.
build, demo, test and docs use the Kokkos on CMAKE_PREFIX_PATH. If there is none they build Debian's,
for the GPU if they find nvcc and a card. --gpu sm_80 builds for a card that this machine lacks, and
--gpu none for the CPU alone. The folder build/ remembers that choice.
END
}

refuse() {
  echo "bootstrap.sh: $*" >&2
  usage >&2
  exit 2
}

build_packages=(g++ gfortran cmake ninja-build ccache pkgconf libcli11-dev libfmt-dev
  nlohmann-json3-dev zlib1g-dev libcfitsio-dev libhdf5-dev libyaml-cpp-dev libhowardhinnant-date-dev
  libopenmpi-dev openmpi-bin python3-dev python3-venv)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev librandom123-dev libopenblas-dev
  libeigen3-dev libhepmc3-dev libgsl-dev make qemu-user)
jobs=${JOBS:-$(nproc)}
export CCACHE_BASEDIR=$PWD # Lets checkouts and build folders share what they have compiled.

# configure FOLDER [CMake options]
configure() {
  cmake -S . -B "$1" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${@:2}" "${options[@]}"
}

choose_kokkos() {
  cmake/choose_kokkos.sh "$PWD/.deps" "$PWD/$1" "${options[@]}"
}

provide_python() {
  cmp -s tests/requirements.txt .deps/venv/requirements.txt && return
  echo "Installing tests/requirements.txt into .deps/venv"
  python3 -m venv .deps/venv
  .deps/venv/bin/pip install --quiet --prefer-binary --requirement tests/requirements.txt
  cp tests/requirements.txt .deps/venv/
}

# configure_everything FOLDER
configure_everything() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  choose_kokkos "$1"
  provide_python
  configure "$1" -DISOKERN_BUILD_TESTS=ON -DISOKERN_BUILD_BENCHMARKS=ON -DISOKERN_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/.deps/venv/bin/python"
}

# build_and_test FOLDER
build_and_test() {
  configure_everything "$1"
  cmake --build "$1" --parallel "$jobs"
  local only=()
  if ctest --test-dir "$1" --print-labels | grep -q without_gpu && [ -z "$(find_card)" ]; then
    echo "There is no card here, so only the tests that need none run. Repeat this where there is one."
    only=(--label-regex without_gpu)
  fi
  ctest --test-dir "$1" --output-on-failure --parallel "$jobs" "${only[@]}"
}

action=${1:-}
options=()
while shift && [ $# -gt 0 ]; do
  case $1 in
    --gpu | --gpu=*)
      [[ $action =~ ^(build|demo|test|docs|cuda)$ ]] || refuse "$action takes no --gpu"
      if [ "$1" = --gpu ]; then shift; fi
      [[ -n ${1:-} && $1 != --gpu= ]] || refuse "--gpu needs a value"
      export ISOKERN_GPU=${1#--gpu=}
      ;;
    -h | --help) action=--help ;;
    *) options+=("$1") ;;
  esac
done

case $action in
  packages)
    install_packages "${build_packages[@]}"
    ;;
  build | demo)
    install_packages "${build_packages[@]}"
    choose_kokkos build
    [[ -f build/CMakeCache.txt && -f build/build.ninja && ${#options[@]} -eq 0 ]] ||
      configure build -DISOKERN_BUILD_TESTS=OFF -DISOKERN_BUILD_BENCHMARKS=OFF
    cmake --build build --parallel "$jobs"
    [ "$action" = build ] || build/bin/isokern demo
    ;;
  test)
    build_and_test build
    ;;
  docs)
    install_packages doxygen
    configure_everything build
    cmake --build build --parallel "$jobs" --target isokern_python
    docs/api/generate.sh build/api
    echo "Open $PWD/build/api/index.html"
    ;;
  cuda)
    card=$(find_card)
    export ISOKERN_GPU=${ISOKERN_GPU:-${card:-sm_90}}
    options+=(-DISOKERN_REQUIRE_BACKEND=CUDA)
    build_and_test build-cuda
    ;;
  sanitize)
    install_packages "${build_packages[@]}" "${test_packages[@]}" clang-22 libclang-rt-22-dev \
      libomp-22-dev llvm-22
    build_cpu_kokkos "$PWD/.deps"
    CC=clang-22 CXX=clang++-22 cmake --preset sanitize \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${options[@]}"
    cmake --build build-sanitize --parallel "$jobs"
    ctest --preset sanitize --parallel "$jobs"
    ;;
  threads)
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    build_debian_kokkos "$PWD/.deps" kokkos-threads true -DKokkos_ENABLE_PTHREAD=ON
    cmake --preset threads -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${options[@]}"
    cmake --build build-threads --parallel "$jobs"
    ctest --preset threads
    ;;
  deb)
    install_packages "${build_packages[@]}" dpkg-dev file
    build_cpu_kokkos "$PWD/.deps"
    cmake --preset deb "${options[@]}"
    cmake --build build-deb --parallel "$jobs" --target package
    ;;
  -h | --help) usage ;;
  *) refuse "name an action" ;;
esac
