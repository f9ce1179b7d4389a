# A library of its own, so that Kokkos' options stay away from the Fortran sources.
add_library(drell_yan_kernel STATIC matrix_elements.cpp)
target_link_libraries(drell_yan_kernel PRIVATE isokern::core)
# The same bits on every backend need the same roundings: no fused multiply-add.
target_compile_options(drell_yan_kernel PRIVATE -ffp-contract=off)
if(Kokkos_ENABLE_CUDA)
  target_compile_options(drell_yan_kernel PRIVATE --fmad=false)
  set_target_properties(drell_yan_kernel PROPERTIES CXX_COMPILER_LAUNCHER "") # It would hide nvcc.
endif()

add_executable(drell_yan main.f90 physics.f90 event_file.f90 summary.f90 with_isokern.f90
                         with_device_elements.f90 with_scratch_file.f90 with_second_stage.f90)
target_link_libraries(drell_yan PRIVATE isokern::fortran drell_yan_kernel)
target_compile_options(drell_yan PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-ffp-contract=off>)
