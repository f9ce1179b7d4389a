#pragma once

#include <isokern/distributed/communicator.hpp>
#include <memory>

namespace isokern::cli {

/// How the program was started: alone, or as one rank of several. Only under a launcher such as
/// mpirun does it start MPI, which then runs until this is destroyed.
class Launch {
 public:
  /// Throws InvalidArgument under a launcher with several ranks, if the build has no MPI.
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  [[nodiscard]] const distributed::Communicator& ranks() const {
    return ranks_ ? *ranks_ : distributed::alone();
  }

  /// This rank's part of its node's cores; 0 to leave the count to OpenMP.
  [[nodiscard]] int default_threads() const;

 private:
  std::unique_ptr<distributed::Communicator> ranks_;
  int ranks_on_node_ = 1;
};

}  // namespace isokern::cli
