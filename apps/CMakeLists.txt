add_subdirectory(isokern)

# These time every backend and method on a folder of test matrices.
foreach(program gauss_bench inverse_bench)
  add_executable(${program} ${program}/main.cpp)
  target_link_libraries(${program} PRIVATE isokern_matrix_trial)
  install(TARGETS ${program})
endforeach()
