add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest --quiet
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python PROPERTIES TIMEOUT 900 ENVIRONMENT
                     "PYTHONPATH=${PROJECT_BINARY_DIR}/python;OMP_WAIT_POLICY=passive")
if(TARGET isokern_cuda_runtime)
  set_tests_properties(python PROPERTIES LABELS without_gpu)
endif()
