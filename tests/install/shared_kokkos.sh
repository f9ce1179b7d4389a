#!/usr/bin/env bash
# shared_kokkos.sh BUILD [CMake options] checks an installation against a shared Kokkos and a shared
# KokkosKernels, each in a prefix of its own. They are linked from the static ones that BUILD uses,
# and isokern is only configured for them, so nothing is compiled twice.
source "$(dirname "$0")/common.sh"
unset LD_LIBRARY_PATH

# share PACKAGE FOLDER LIBRARY... turns the package whose CMake files are in FOLDER into ./PACKAGE.
share() {
  local lib
  lib=$(cd "$2/../.." && pwd)
  mkdir -p "$1/${lib##*/}/cmake"
  cp -r "$2" "$1/${lib##*/}/cmake/"
  ln -s "$lib/../include" "$1/include"
  sed -i -E 's/STATIC IMPORTED/SHARED IMPORTED/; s/(libkokkos[a-z]*)\.a/\1.so/g' \
    "$1/${lib##*/}"/cmake/*/*Targets*.cmake
  for library in "${@:3}"; do
    c++ -shared -fopenmp -Wl,--whole-archive "$library" -Wl,--no-whole-archive \
      -Wl,-soname,"$(basename "$library" .a).so" -o "$1/${lib##*/}/$(basename "$library" .a).so"
  done
}
mapfile -t core < <(find "$Kokkos_DIR/../.." -maxdepth 1 -name 'libkokkos*.a' ! -name '*kernels*')
share core "$Kokkos_DIR" "${core[@]}"
share kernels "$KokkosKernels_DIR" "$KokkosKernels_DIR/../../libkokkoskernels.a"
core_lib=$(echo "$PWD"/core/lib*)
kernels_lib=$(echo "$PWD"/kernels/lib*)

# With SKBUILD the Python module is installed too.
cmake -S "$project" -B build -G Ninja -DISOKERN_BUILD_TESTS=OFF -DISOKERN_BUILD_BENCHMARKS=OFF \
  -DISOKERN_BUILD_FORTRAN=OFF -DISOKERN_MPI=OFF -DSKBUILD=ON -DSKBUILD_SCRIPTS_DIR=bin \
  -DKokkos_DIR="$core_lib/cmake/Kokkos" \
  -DKokkosKernels_DIR="$kernels_lib/cmake/KokkosKernels" "${@:2}" >/dev/null

cmake --install "$1" --prefix installed >/dev/null
package=$(find installed/lib* -name isokern.pc)
cp build/isokern.pc "$package"
read -ra flags < <(pkg-config --cflags --libs "$package")
cc "$project/examples/invert.c" "${flags[@]}" -o invert
ldd invert | grep -F "$core_lib/libkokkoscore.so"
expect_output invert.c ./invert

for script in build/{apps,apps/isokern,bindings/python}/cmake_install.cmake; do
  [ -f "$script" ] || continue
  grep NEW_RPATH "$script" | grep -F "$core_lib" | grep -qF "$kernels_lib"
  echo "ok: $script"
done
