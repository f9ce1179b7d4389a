# Debian's Kokkos 3.4.01 for CUDA: which card to build for, with which nvcc, and the edits that it needs.
source "$(dirname "${BASH_SOURCE[0]}")/debian_kokkos.sh"

# Prints the name, such as sm_80, that serves all cards of the newest generation here, or nothing.
find_card() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    sort -t . -k 1,1nr -k 2,2n | sed -nE 's/^([0-9]+)\.([0-9])$/sm_\1\2/p' | sed -n 1p
}

# find_nvcc CARD prints the first nvcc that builds for that card, or else the first of all, or nothing.
find_nvcc() {
  local all nvcc
  mapfile -t all < <(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin type -aP nvcc)
  for nvcc in "${all[@]}"; do
    [ -n "$(obstacle "$1" "$nvcc")" ] || { echo "$nvcc" && return; }
  done
  echo "${all[0]:-}"
}

# nvcc_release NVCC prints a number such as 13.0.
nvcc_release() {
  { "$1" --version 2>/dev/null || true; } | sed -nE 's/.*release ([0-9]+\.[0-9]+).*/\1/p'
}

# obstacle CARD NVCC prints why that nvcc, which may be missing, cannot build for that card, or nothing.
obstacle() {
  local generation=${1#sm_} release known
  local sources="from a site module, NVIDIA's cuda-toolkit package, or conda-forge's cuda-nvcc"
  if [ "$generation" -lt 70 ]; then
    echo "isokern needs a card of sm_70 (V100) or later, and this is $1."
    return
  fi
  if [ -z "$2" ]; then
    echo "$1 needs nvcc, which is not on PATH. Get CUDA 12 or later $sources."
    return
  fi
  release=$(nvcc_release "$2")
  known=$({ "$2" --list-gpu-code 2>/dev/null || true; } | sort -V | xargs)
  if [ -z "$release" ]; then
    echo "$2 does not run. Get CUDA 12 or later $sources."
  elif [ "${release%.*}" -lt 12 ]; then
    echo "$2 is of CUDA $release, which lacks C++20. Get CUDA 12 or later $sources."
  elif [[ " $known " != *" $1 "* ]]; then
    echo "$2 is of CUDA $release, which builds for $known, and not for $1." \
      "CUDA 12.9 builds for sm_70 to sm_120; get it $sources."
  fi
}

# Runs in Kokkos' source, with the `card` and `nvcc` of build_cuda_kokkos.
edit_for_cuda() {
  local cuda=core/src/Cuda
  # Today's nvcc: C++20, no sm_35, and a card that this Kokkos may not have heard of.
  replace_once bin/nvcc_wrapper '--std=c++17|-std=c++17)' '--std=c++17|-std=c++17|--std=c++20|-std=c++20)' &&
    replace_once bin/nvcc_wrapper $'\ndefault_arch="sm_35"' $'\n'"default_arch=$card" &&
    replace_once bin/nvcc_wrapper 'nvcc_compiler=nvcc' "nvcc_compiler=$nvcc CUDA_ROOT=" &&
    replace_once cmake/kokkos_test_cxx_std.cmake '-std=c++14;-std=c++17' '-std=c++20' &&
    replace_once cmake/kokkos_arch.cmake 'KOKKOS_ARCH_OPTION(AMPERE80' \
      "KOKKOS_ARCH_OPTION(${card^^} GPU \"NVIDIA $card\")"$'\nKOKKOS_ARCH_OPTION(AMPERE80' &&
    replace_once cmake/kokkos_arch.cmake 'CHECK_CUDA_ARCH(AMPERE80' \
      "CHECK_CUDA_ARCH(${card^^} $card)"$'\nCHECK_CUDA_ARCH(AMPERE80' &&
    # eval strips the quotes of definitions.
    replace_once bin/kokkos_launch_compiler 'eval $@' 'exec "$@"' &&
    # The installation is moved, and must find that script.
    replace_once cmake/KokkosConfigCommon.cmake.in '_LIST_DIR}/../.."' '_LIST_DIR}/../../.."' &&
    # Its half precision no longer compiles, and CUDA 13 has changed a call that is only a hint.
    replace_once $cuda/Kokkos_Cuda_Half.hpp '#ifdef KOKKOS_ENABLE_CUDA' '#if 0' &&
    replace_once $cuda/Kokkos_CudaSpace.cpp 'CUDA_SAFE_CALL(cudaMemPrefetchAsync(' '(void)(std::make_tuple(' &&
    # With a static runtime and no link to the driver, what is built loads on any machine.
    replace_once cmake/Modules/FindTPLCUDA.cmake 'LINK_LIBRARIES CUDA::cuda_driver CUDA::cudart' \
      'LINK_LIBRARIES ${CUDA_cudart_static_LIBRARY} rt' &&
    replace_once cmake/Modules/FindTPLCUDA.cmake 'FOUND_CUDA_DRIVER FALSE' 'FOUND_CUDA_DRIVER TRUE' &&
    # This check of the host backend fails on any thread but the first.
    replace_once $cuda/Kokkos_Cuda_Instance.cpp '#ifndef KOKKOS_IMPL_TURN_OFF_CUDA_HOST_INIT_CHECK' '#if 0' &&
    # As in current releases: a stream of its own, and the split of the cache left to the driver, whose
    # setting other libraries in the process share.
    replace_once $cuda/Kokkos_Cuda_Instance.cpp 'm_stream                    = stream;' \
      'if (stream == nullptr) CUDA_SAFE_CALL(cudaStreamCreate(&stream)); m_stream = stream;' &&
    replace_once $cuda/Kokkos_Cuda_Instance.cpp 'cudaDeviceSetCacheConfig(cudaFuncCachePreferShared);' '' &&
    replace_once $cuda/Kokkos_Cuda_KernelLaunch.hpp '#ifndef KOKKOS_ARCH_KEPLER' '#if 0'
}

# build_cuda_kokkos DEPS NAME CARD NVCC
build_cuda_kokkos() {
  local card=$3 nvcc=$4 wrapper=$1/$2/bin/nvcc_wrapper
  # An installation holds the paths of its CUDA.
  if [ -f "$wrapper" ] && ! grep -qF "nvcc_compiler=$nvcc " "$wrapper"; then rm -rf "${1:?}/$2"; fi
  build_debian_kokkos "$1" "$2" edit_for_cuda -DKokkos_ENABLE_OPENMP=ON -DKokkos_ENABLE_CUDA=ON \
    -DKokkos_ENABLE_CUDA_LAMBDA=ON "-DKokkos_ARCH_${card^^}=ON" "-DCUDAToolkit_ROOT=${nvcc%/bin/nvcc}" \
    -DKokkosKernels_ENABLE_TPL_CUBLAS=OFF -DKokkosKernels_ENABLE_TPL_CUSPARSE=OFF
}
