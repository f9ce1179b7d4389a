# What bootstrap.sh and CI take from the system's own Debian archive.

# Installs those of the named packages that are missing. On other systems CMake names what it lacks.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update || true # Another repository's failure need not stop us.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints a deb-src line for each Debian archive that the system takes binary packages from.
debian_source_list() {
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT) $(LABEL)' 'Created-By: Packages' |
    awk -v key=/usr/share/keyrings/debian-archive-keyring.gpg \
      '$3 == "main" && $4 == "Debian" && NF == 4 { print "deb-src [signed-by=" key "]", $1, $2, $3 }' |
    sort -u
}

# build_debian_kokkos FOLDER JOBS [BACKEND] builds Kokkos and KokkosKernels into FOLDER/kokkos, with
# Serial and BACKEND, by default OPENMP. Debian's binary has neither that nor PTHREAD, so this takes its
# Trilinos source package; no root is needed.
build_debian_kokkos() {
  local work=$1/trilinos jobs=$2 backend=${3:-OPENMP}
  local staged=$work/install
  mkdir -p "$work"/{lists/partial,cache,none}
  if ! debian_source_list >"$work/sources.list" 2>/dev/null || [ ! -s "$work/sources.list" ]; then
    echo "isokern needs Kokkos, with OpenMP or CUDA, and KokkosKernels on CMAKE_PREFIX_PATH." >&2
    echo "Get them from a site module, Spack or conda-forge; on Debian, run apt-get update." >&2
    return 1
  fi
  echo "Building Kokkos from Debian's trilinos source package; the log is $work/log"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list"
    -o "Dir::Etc::SourceParts=$work/none" -o "Dir::State::Lists=$work/lists"
    -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
  local common=(-G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON "-DCMAKE_INSTALL_PREFIX=$staged"
    "-DCMAKE_PREFIX_PATH=$staged")
  (
    cd "$work" &&
      "${apt[@]}" update &&
      "${apt[@]}" source --download-only trilinos &&
      tar xf trilinos*.orig.* --strip-components=2 --wildcards '*/packages/kokkos' \
        '*/packages/kokkos-kernels' &&
      cmake -S kokkos -B build-core "${common[@]}" -DKokkos_ENABLE_SERIAL=ON "-DKokkos_ENABLE_$backend=ON" &&
      cmake --build build-core --parallel "$jobs" --target install &&
      cmake -S kokkos-kernels -B build-kernels "${common[@]}" -DKokkosKernels_ADD_DEFAULT_ETI=OFF &&
      cmake --build build-kernels --parallel "$jobs" --target install
  ) >"$work/log" 2>&1 || {
    tail -n 20 "$work/log" >&2
    return 1
  }
  # The folder appears only when it is whole, so an interrupted run starts again.
  mv "$staged" "$1/kokkos"
  rm -rf "$work"
}

# provide_kokkos FOLDER JOBS [CMake options] builds as above, unless that is done or CMake finds
# KokkosKernels and a Kokkos with a parallel backend.
provide_kokkos() {
  [ ! -d "$1/kokkos" ] || return 0
  rm -rf "$1/probe"
  cmake -S cmake/probe -B "$1/probe" -G Ninja "${@:3}" >/dev/null 2>&1 || build_debian_kokkos "$1" "$2"
}
