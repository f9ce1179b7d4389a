# Builds Kokkos and KokkosKernels from Debian's Trilinos source package, since its binary package has
# only the Serial backend. No root is needed. A folder appears only when it is whole, so an interrupted
# run starts again.
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

# fetch_debian_kokkos DEPS leaves the two sources in DEPS/source.
fetch_debian_kokkos() {
  [ ! -d "$1/source" ] || return 0
  local work=$1/download
  private_apt "$work" deb-src update || return
  echo "Downloading Debian's trilinos source package"
  mkdir -p "$work/source" &&
    private_apt "$work" deb-src source --download-only trilinos &&
    tar xf "$work"/trilinos*.orig.* -C "$work/source" --strip-components=2 --wildcards \
      '*/packages/kokkos' '*/packages/kokkos-kernels' &&
    mv "$work/source" "$1/source" &&
    rm -rf "$work"
}

# build_debian_kokkos DEPS NAME EDITS [CMake options of Kokkos] installs both, with the Serial backend
# at least, into DEPS/NAME. EDITS is a command that is run in a copy of Kokkos' source first.
build_debian_kokkos() {
  [ ! -d "$1/$2" ] || return 0
  fetch_debian_kokkos "$1" || return
  local work=$1/$2.work jobs=${JOBS:-$(nproc)}
  local common=(-G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_LIBDIR=lib "-DCMAKE_INSTALL_PREFIX=$work/install"
    "${@:4}")
  rm -rf "$work" && mkdir -p "$work" && cp -r "$1/source/kokkos" "$work/" || return
  (cd "$work/kokkos" && "$3") || return
  echo "Building Debian's Kokkos into $1/$2; the log is $work/log"
  (
    cd "$work" &&
      cmake -S kokkos -B core -DKokkos_ENABLE_SERIAL=ON "${common[@]}" &&
      cmake --build core --parallel "$jobs" --target install &&
      cmake -S "$1/source/kokkos-kernels" -B kernels "-DKokkos_DIR=$work/install/lib/cmake/Kokkos" \
        -DKokkosKernels_ADD_DEFAULT_ETI=OFF "${common[@]}" &&
      cmake --build kernels --parallel "$jobs" --target install
  ) >"$work/log" 2>&1 || {
    tail -n 20 "$work/log" >&2
    return 1
  }
  mv "$work/install" "$1/$2"
  rm -rf "$work"
}

# build_cpu_kokkos DEPS installs the one with OpenMP into DEPS/kokkos.
build_cpu_kokkos() {
  build_debian_kokkos "$1" kokkos true -DKokkos_ENABLE_OPENMP=ON
}

# replace_once FILE OLD NEW fails, and says why, unless OLD stands in FILE exactly once.
replace_once() {
  local text
  text=$(<"$1") || return
  if [[ $text != *"$2"* || $text == *"$2"*"$2"* ]]; then
    echo "isokern's edits are for Kokkos 3.4.01, and do not fit this source: $1 should hold '$2' once." >&2
    echo "Put a Kokkos of your own on CMAKE_PREFIX_PATH, or build for the CPU with --gpu none." >&2
    return 1
  fi
  printf '%s\n' "${text/"$2"/"$3"}" >"$1"
}
