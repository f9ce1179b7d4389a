# What the program and the Python package link. A CUDA Kokkos needs a card for every backend, so beside
# it they get a second runtime, on ISOKERN_HOST_KOKKOS. They start on that one, and load the other only
# for the GPU.
#   isokern_first_runtime   the one that they start on
#   isokern_cuda_runtime    the other, if there are two

add_library(isokern_runtime_with_files INTERFACE)
target_link_libraries(isokern_runtime_with_files INTERFACE isokern_bank_files isokern_count_files isokern_event_files)

if(Kokkos_ENABLE_CUDA AND TARGET isokern_host_kokkos)
  isokern_add_twin(isokern_first_runtime core sky pixel linalg gp unweight distributed runtime)
  target_sources(isokern_first_runtime PRIVATE $<TARGET_OBJECTS:isokern_count_files_objects>
                 $<TARGET_OBJECTS:isokern_bank_files_objects> $<TARGET_OBJECTS:isokern_event_files_objects>)
  target_link_libraries(isokern_first_runtime PRIVATE isokern_host_kokkos isokern_event_io isokern_stored_io)
  add_library(isokern_cuda_runtime ALIAS isokern_runtime_with_files)
else()
  add_library(isokern_first_runtime ALIAS isokern_runtime_with_files)
  if(Kokkos_ENABLE_CUDA)
    message(STATUS "isokern: without ISOKERN_HOST_KOKKOS, the program and Python need a GPU for every backend")
  endif()
endif()
