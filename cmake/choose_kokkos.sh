#!/usr/bin/env bash
# choose_kokkos.sh DEPS BUILD [CMake options] settles which Kokkos the folder BUILD uses, builds Debian's
# into DEPS if need be, and says what it took. It leaves BUILD/kokkos_choice.cmake for Kokkos.cmake.
# ISOKERN_GPU is a card such as sm_80, none, or auto; unset, it is what BUILD had before, or else auto.
# ISOKERN_KOKKOS=debian passes over a site's Kokkos.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/cuda_kokkos.sh"
deps=$1 build=$2 options=("${@:3}")
choice=$build/kokkos_choice.cmake

say() { echo "isokern: $*" >&2; }
stop() {
  say "$@"
  exit 1
}

# earlier VARIABLE prints its value in the choice that BUILD has, or else in its cache.
earlier() {
  if [ -f "$choice" ]; then
    sed -n "s/^set($1 \"\(.*\)\")$/\1/p" "$choice"
  elif [ -f "$build/CMakeCache.txt" ]; then
    sed -n "s/^$1:[A-Z]*=\(\/.*\)/\1/p" "$build/CMakeCache.txt"
  fi
}

# Sets site_core, site_kernels, site_version and site_devices, which are empty without such a Kokkos,
# and given_host.
find_site_kokkos() {
  local printed remembered=""
  [[ $(earlier Kokkos_DIR) == "$deps"/* ]] || remembered=$(earlier Kokkos_DIR):$(earlier KokkosKernels_DIR)
  rm -rf "$build/probe"
  printed=$(CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:-}:$remembered \
    cmake -S "$here/probe" -B "$build/probe" -G Ninja "${options[@]}" 2>&1 >/dev/null) ||
    stop "$printed"$'\n'"To pass over that Kokkos, set ISOKERN_KOKKOS=debian."
  source "$build/probe/site.sh"
  rm -rf "$build/probe"
}

# The program and Python run their CPU backends on a second Kokkos, which does not know CUDA.
choose_host_kokkos() {
  host=${given_host:-${ISOKERN_HOST_KOKKOS:-$(earlier ISOKERN_HOST_KOKKOS)}}
  if [[ -n $host && $host != "$deps/kokkos" ]]; then
    say "taking the Kokkos in $host for the CPU backends"
  elif build_cpu_kokkos "$deps"; then
    host=$deps/kokkos
  else
    host=""
    say "there is no second Kokkos for machines without a GPU, so this build will need one." \
      "To add it, set ISOKERN_HOST_KOKKOS to the prefix of a static one without CUDA."
  fi
}

take_site_kokkos() {
  core=$site_core kernels=$site_kernels
  say "taking the site's Kokkos $site_version, with $site_devices, from $site_core"
  if [[ $site_devices == *CUDA* ]]; then
    [ "$gpu" = auto ] || say "it builds for its own card, whether or not that is $gpu."
    choose_host_kokkos
  elif [[ $gpu == sm_* || ($gpu == auto && -n $(find_card)) ]]; then
    say "it has no CUDA, so no GPU will be used. To build Debian's for one, set ISOKERN_KOKKOS=debian."
  fi
}

take_debian_kokkos() {
  local card=$gpu name=kokkos nvcc reason="as asked"
  [ "$gpu" != auto ] || card=$(find_card)
  if [ -z "$card" ]; then
    reason="since nvidia-smi shows no card (name one with --gpu sm_80, or ISOKERN_GPU=sm_80 for pip)"
  elif [ "$card" != none ]; then
    nvcc=$(find_nvcc "$card")
    reason=$(obstacle "$card" "$nvcc")
    if [ -z "$reason" ]; then
      gpu=$card toolkit=${nvcc%/bin/nvcc} name=kokkos-$card-cuda$(nvcc_release "$nvcc")
    elif [ "$gpu" = auto ]; then
      reason="although there is a card: $reason"
    else
      stop "$reason"
    fi
  fi
  if [ -n "$toolkit" ]; then
    say "taking Debian's Kokkos, with CUDA for $card by $nvcc"
  else
    say "taking Debian's Kokkos, for the CPU alone, $reason"
  fi
  [ -d "$deps/$name" ] || fetch_debian_kokkos "$deps" ||
    stop "put Kokkos and KokkosKernels on CMAKE_PREFIX_PATH, from a site module, Spack or conda-forge."
  if [ -n "$toolkit" ]; then
    build_cuda_kokkos "$deps" "$name" "$card" "$nvcc"
    choose_host_kokkos
  else
    build_cpu_kokkos "$deps"
  fi
  core=$deps/$name/lib/cmake/Kokkos kernels=$deps/$name/lib/cmake/KokkosKernels
}

gpu=${ISOKERN_GPU:-$(earlier chosen_gpu)}
gpu=${gpu:-auto}
[[ $gpu =~ ^(auto|none|sm_[1-9][0-9]{1,2})$ ]] || stop "the GPU is '$gpu', expected a card such as sm_80, none or auto."
host="" toolkit="" site_core="" given_host=""
mkdir -p "$build"
case ${ISOKERN_KOKKOS:-site} in
  site) find_site_kokkos ;;
  debian) ;;
  *) stop "ISOKERN_KOKKOS is '$ISOKERN_KOKKOS', expected site or debian." ;;
esac
if [ -z "$site_core" ]; then
  take_debian_kokkos
elif [[ $gpu == none && $site_devices == *CUDA* ]]; then
  say "passing over the Kokkos in $site_core, which needs a GPU."
  take_debian_kokkos
else
  take_site_kokkos
fi

# CMake's cache holds the paths of a Kokkos' scripts and of its CUDA.
if [[ -n $(earlier Kokkos_DIR) && ($(earlier Kokkos_DIR) != "$core" ||
  (-n $toolkit && $(earlier CUDAToolkit_ROOT) != "$toolkit")) ]]; then
  say "$build had another Kokkos or CUDA, and is configured afresh."
  rm -f "$build/CMakeCache.txt"
fi
printf 'set(%s "%s")\n' Kokkos_DIR "$core" KokkosKernels_DIR "$kernels" ISOKERN_HOST_KOKKOS "$host" \
  ${toolkit:+CUDAToolkit_ROOT "$toolkit"} chosen_gpu "$gpu" >"$choice.new"
cmp -s "$choice.new" "$choice" && rm "$choice.new" || mv "$choice.new" "$choice"
