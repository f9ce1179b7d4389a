# isokern::distributed needs no MPI; isokern::mpi adds the communicator that does.
isokern_add_library(distributed HOST_SOURCES src/communicator.cpp src/shares.cpp src/totals.cpp
                    LINK isokern::sky isokern::unweight)
target_link_libraries(isokern_distributed_host PRIVATE isokern_headers)

if(ISOKERN_MPI)
  isokern_add_library(mpi HOST_SOURCES src/mpi.cpp LINK isokern::distributed MPI::MPI_CXX)
  target_link_libraries(isokern_mpi_host PRIVATE MPI::MPI_CXX)
endif()
