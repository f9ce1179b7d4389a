#pragma once

#include <optional>
#include <string>

namespace isokern::launcher {

/// A program such as mpirun or srun, which has started this process and perhaps others like it.
struct Launcher {
  /// There are at least so many; some launchers tell a process only its own rank.
  int processes = 1;
  /// The variable that says so, as NAME=VALUE.
  std::string evidence;
  /// Whether it serves PMI or PMIx, through which MPI finds the other processes.
  bool serves_mpi = false;
};

/// None if this process is the only one, as in a batch script or an interactive shell of any
/// allocation; and none if the user says that it runs `alone`, here or with ISOKERN_ALONE=1.
std::optional<Launcher> detect(bool alone);

/// Throws InvalidArgument if there are several processes, which for `reason` would each do the
/// whole job.
void require_one_process(const Launcher& launcher, const std::string& reason);

/// Claims this rank's one chance to start MPI, and returns false if an earlier process has had it.
bool claim_rank();

}  // namespace isokern::launcher
