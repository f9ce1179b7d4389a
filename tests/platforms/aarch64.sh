#!/usr/bin/env bash
# Builds the program for 64-bit Arm, in build-aarch64/, and checks every recorded
# digest under qemu-user, on Serial and on four OpenMP threads.
set -euo pipefail
cd "$(dirname "$0")/../.."
source cmake/debian_kokkos.sh
install_packages cmake ninja-build pkgconf g++-aarch64-linux-gnu qemu-user
root=$PWD/.deps/aarch64
toolchain=(--toolchain "$PWD/tests/platforms/aarch64.cmake")

# Debian's libraries for Arm go into a folder, so that the system need not know that architecture.
if [ ! -d "$root" ]; then
  work=$root.work
  for_arm=(private_apt "$work" deb -o APT::Architecture=arm64 -o APT::Architectures=arm64)
  "${for_arm[@]}" update
  "${for_arm[@]}" install --download-only --no-install-recommends libc6-dev libstdc++6 libgomp1 \
    libcli11-dev libfmt-dev nlohmann-json3-dev zlib1g-dev libcfitsio-dev libhdf5-dev libyaml-cpp-dev \
    libhowardhinnant-date-dev
  for package in "$work"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
  find "$work/root" -type l -lname '/*' -exec sh -c 'ln -srfn "$0$(readlink "$1")" "$1"' "$work/root" {} \;
  mv "$work/root" "$root"
  rm -rf "$work"
fi

build_debian_kokkos "$PWD/.deps" kokkos-aarch64 true "${toolchain[@]}" -DKokkos_ENABLE_OPENMP=ON
cmake -S . -B build-aarch64 -G Ninja "${toolchain[@]}" -DCMAKE_PREFIX_PATH="$PWD/.deps/kokkos-aarch64" \
  -DISOKERN_BUILD_TESTS=OFF -DISOKERN_BUILD_BENCHMARKS=OFF -DISOKERN_BUILD_FORTRAN=OFF -DISOKERN_MPI=OFF
cmake --build build-aarch64 --parallel "${JOBS:-$(nproc)}"
OMP_WAIT_POLICY=passive qemu-aarch64 -L "$root" build-aarch64/bin/isokern validate --threads 4
