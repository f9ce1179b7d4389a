#!/usr/bin/env bash
# Checks which Kokkos bootstrap.sh and pip take, with stand-ins for nvidia-smi and nvcc. Debian's builds
# are there as empty folders, and the site's are CMake files alone, so nothing is compiled.
source "$(dirname "$0")/common.sh"
unset CMAKE_PREFIX_PATH ISOKERN_{GPU,KOKKOS,HOST_KOKKOS} Kokkos_DIR Kokkos_ROOT KokkosKernels_DIR KokkosKernels_ROOT
mkdir -p tools toolkit/bin deps/{source,kokkos,kokkos-sm_{70,120}-cuda12.9,kokkos-sm_{80,90}-cuda13.0}
ln -s /usr/bin/* tools/
ln -sf "$(command -v cmake)" "$(command -v ninja)" tools/
rm -f tools/nvcc tools/nvidia-smi
export PATH=$PWD/tools CUDA_HOME=$PWD/toolkit

# machine CARDS [RELEASE GENERATION...] has those cards, and the nvcc of that release if there is one.
machine() {
  rm -rf build toolkit/bin/nvcc
  printf '#!/bin/sh\nprintf "%%s\\n" %s\n' "$1" >tools/nvidia-smi
  [ $# -eq 1 ] || printf '#!/bin/sh\n[ $1 = --version ] && echo "release %s, V" || printf "sm_%%s\\n" %s\n' \
    "$2" "${*:3}" >toolkit/bin/nvcc
  chmod +x tools/nvidia-smi toolkit/bin/nvcc 2>/dev/null || true
}

# site NAME DEVICES [PACKAGE...]
site() {
  local package
  for package in Kokkos "${@:3}"; do
    mkdir -p "$1/lib/cmake/$package"
    echo "add_library(Kokkos::${package,,} INTERFACE IMPORTED)
          set(Kokkos_VERSION 4.7.1)
          set(Kokkos_DEVICES $2)" >"$1/lib/cmake/$package/${package}Config.cmake"
  done
}

options=()
choose() { "$project/cmake/choose_kokkos.sh" "$PWD/deps" "$PWD/build" "${options[@]}" 2>&1 | tr -s ' \n' ' ' >said; }
fail() {
  echo "line ${BASH_LINENO[1]}: $1, after: $(<said)" >&2
  exit 1
}

# takes PREFIX HOST_PREFIX WORDS
takes() {
  choose || fail "it stopped"
  grep -qF "(Kokkos_DIR \"$PWD/$1/lib" build/kokkos_choice.cmake || fail "it did not take $1"
  grep -qF "(ISOKERN_HOST_KOKKOS \"${2:+$PWD/$2}\")" build/kokkos_choice.cmake || fail "the second is not '$2'"
  grep -qF -- "$3" said || fail "it did not say '$3'"
}

# stops WORDS
stops() {
  if choose; then fail "it went on"; fi
  grep -qF -- "$1" said || fail "it did not say '$1'"
}

machine "" 13.0 75 80 90
takes deps/kokkos "" "for the CPU alone, since nvidia-smi shows no card"
touch build/CMakeCache.txt
ISOKERN_GPU=sm_80 takes deps/kokkos-sm_80-cuda13.0 deps/kokkos "with CUDA for sm_80"
[ ! -e build/CMakeCache.txt ]
takes deps/kokkos-sm_80-cuda13.0 deps/kokkos "with CUDA for sm_80" # The folder remembers.
ISOKERN_GPU=auto takes deps/kokkos "" "no card"
ISOKERN_GPU=sm_70 stops "CUDA 13.0, which builds for sm_75 sm_80 sm_90, and not for sm_70"
ISOKERN_GPU=sm_61 stops "sm_70 (V100) or later"
ISOKERN_GPU=A100 stops "expected a card such as sm_80"

machine "7.5 9.0" 13.0 75 80 90
takes deps/kokkos-sm_90-cuda13.0 deps/kokkos "with CUDA for sm_90"
ISOKERN_GPU=none takes deps/kokkos "" "as asked"
machine "8.6 8.0 7.5" 13.0 80 86
takes deps/kokkos-sm_80-cuda13.0 deps/kokkos "with CUDA for sm_80"
machine 12.0 12.9 70 120
takes deps/kokkos-sm_120-cuda12.9 deps/kokkos "with CUDA for sm_120"
machine 7.0 13.0 75 80 90
takes deps/kokkos "" "not for sm_70. CUDA 12.9 builds"
machine 7.0 12.9 70
printf '#!/bin/sh\nexit 1\n' >tools/nvcc && chmod +x tools/nvcc
takes deps/kokkos-sm_70-cuda12.9 deps/kokkos "by $PWD/toolkit/bin/nvcc" # The first on PATH is of no use.
rm toolkit/bin/nvcc
stops "nvcc does not run"
rm tools/nvcc
machine 8.0 11.8 80
takes deps/kokkos "" "lacks C++20"
machine 8.0
takes deps/kokkos "" "sm_80 needs nvcc, which is not on PATH. Get CUDA"
ISOKERN_GPU=sm_80 stops "needs nvcc"

site cpu "OPENMP SERIAL" KokkosKernels
site cuda "CUDA SERIAL" KokkosKernels
site lone SERIAL
machine 9.0 13.0 90
CMAKE_PREFIX_PATH=$PWD/cpu takes cpu "" "it has no CUDA, so no GPU will be used"
takes cpu "" "the site's Kokkos 4.7.1"
CMAKE_PREFIX_PATH=$PWD/cuda ISOKERN_GPU=sm_80 takes cuda deps/kokkos "it builds for its own card"
CMAKE_PREFIX_PATH=$PWD/cuda ISOKERN_GPU=none takes deps/kokkos "" "passing over"
CMAKE_PREFIX_PATH=$PWD/lone stops "but no KokkosKernels"
CMAKE_PREFIX_PATH=$PWD/lone ISOKERN_KOKKOS=debian takes deps/kokkos "" "as asked"

# A relative path, and a folder that CMake alone has configured.
machine ""
options=("-DCMAKE_PREFIX_PATH=$(realpath --relative-to="$project" cpu)")
takes cpu "" "the site's Kokkos"
options=()
machine ""
mkdir build
printf '%s_DIR:PATH=%s\n' Kokkos "$PWD/cpu/lib/cmake/Kokkos" KokkosKernels "$PWD/cpu/lib/cmake/KokkosKernels" \
  >build/CMakeCache.txt
takes cpu "" "the site's Kokkos"

# A source that the edits do not fit.
machine 8.6 13.0 86
mkdir -p deps/source/kokkos/bin
echo "a later release" >deps/source/kokkos/bin/nvcc_wrapper
stops "do not fit this source: bin/nvcc_wrapper"
[ ! -e deps/kokkos-sm_86-cuda13.0 ]
