# Time every backend and method on a folder of test matrices.
isokern_add_app_library(bench trial.cpp)
target_link_libraries(isokern_bench PUBLIC isokern_io isokern_jobs PRIVATE isokern_launcher)
foreach(program gauss_bench inverse_bench)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE isokern_bench)
  install(TARGETS ${program})
endforeach()
