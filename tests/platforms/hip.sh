#!/usr/bin/env bash
# Compiles the library, with its plain kernels, for an AMD MI100, in build-hip/.
# It takes Debian's hipcc and Kokkos. Nothing is run.
set -euo pipefail
cd "$(dirname "$0")/../.."
source cmake/debian_kokkos.sh
install_packages cmake ninja-build hipcc

export HCC_AMDGPU_TARGET=gfx908 # Or hipcc looks for a card.
# This hipcc crashes on <regex> as C++20, which only Kokkos' own sources include.
build_debian_kokkos "$PWD/.deps" kokkos-hip true -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_STANDARD=17 \
  -DKokkos_ENABLE_HIP=ON -DKokkos_ARCH_VEGA908=ON
cmake -S . -B build-hip -G Ninja -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_PREFIX_PATH="$PWD/.deps/kokkos-hip" \
  -DISOKERN_BUILD_APPS=OFF -DISOKERN_MPI=OFF
cmake --build build-hip --parallel "${JOBS:-$(nproc)}"

for family in sky pixel linalg gp unweight; do
  library=build-hip/algorithms/$family/libisokern_$family.a
  kernels=$(nm --demangle "$library" | grep -c "hip_parallel_launch.*isokern::$family")
  echo "ok: $family has $kernels symbols of HIP kernels"
done
