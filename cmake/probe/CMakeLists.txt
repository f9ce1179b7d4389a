# Configures only where a usable Kokkos is installed; otherwise bootstrap.sh builds one.
cmake_minimum_required(VERSION 3.22)
project(probe LANGUAGES CXX)

include(../Kokkos.cmake)
if(NOT Kokkos_ENABLE_OPENMP AND NOT Kokkos_ENABLE_CUDA)
  message(FATAL_ERROR "This Kokkos has no parallel backend.")
endif()
