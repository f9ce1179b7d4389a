#pragma once

#include <isokern/distributed/communicator.hpp>
#include <memory>

namespace isokern::cli {

/// How the program was started: alone, or as one rank of several. Only under a launcher such as
/// mpirun does it start MPI, which then runs until this is destroyed.
class Launch {
 public:
  /// Throws InvalidArgument under a launcher that this build cannot join, unless it runs `alone`.
  explicit Launch(bool alone);

  [[nodiscard]] const distributed::Communicator& ranks() const {
    return world_.ranks ? *world_.ranks : distributed::alone();
  }
  /// The same number on all ranks of one node, and on no others.
  [[nodiscard]] int node() const { return node_; }
  /// Whether it runs alone because an earlier call of this rank's script has used up MPI.
  [[nodiscard]] bool is_later_call() const { return is_later_call_; }

  /// This rank's part of its node's cores; 0 to leave the count to OpenMP.
  [[nodiscard]] int default_threads() const;

 private:
  /// Ends MPI, if that has started.
  struct World {
    std::unique_ptr<distributed::Communicator> ranks;
    ~World();
  };

  World world_;
  int node_ = 0;
  int ranks_on_node_ = 1;
  bool is_later_call_ = false;
};

}  // namespace isokern::cli
