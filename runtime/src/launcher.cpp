#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <isokern/core/error.hpp>
#include <isokern/runtime/detail/launcher.hpp>

namespace isokern::launcher {
namespace {

using detail::require;

std::string text_of(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

std::optional<int> number_in(const char* variable) {
  const std::string text = text_of(variable);
  int number = 0;
  const auto failure = std::from_chars(text.data(), text.data() + text.size(), number).ec;
  return failure == std::errc() ? std::optional(number) : std::nullopt;
}

/// Launchers nest, and the inner one counts: an MPI's own comes before the batch system's.
constexpr const char* size_variables[] = {
    "OMPI_COMM_WORLD_SIZE",  // Open MPI
    "PMI_SIZE",              // MPICH's and Intel's Hydra, and srun --mpi=pmi2
    "MV2_COMM_WORLD_SIZE",   // MVAPICH's mpirun_rsh
    "FLUX_JOB_SIZE",         // flux run
    "JSM_NAMESPACE_SIZE",    // LSF's jsrun
};

/// Of launchers that give no size. SLURM_PROCID is 0 in a batch script.
constexpr const char* rank_variables[] = {"PMIX_RANK",   "PMI_RANK",    "PMI_ID",
                                          "PALS_RANKID", "ALPS_APP_PE", "SLURM_PROCID"};

Launcher told_by(const char* variable, int processes) {
  const bool serves_mpi =
      number_in("OMPI_COMM_WORLD_SIZE") || number_in("PMIX_RANK") || number_in("PMI_SIZE");
  return {processes, std::string(variable) + "=" + text_of(variable), serves_mpi};
}

}  // namespace

std::optional<Launcher> detect(bool alone) {
  const std::string asked = text_of("ISOKERN_ALONE");
  require(asked.empty() || asked == "0" || asked == "1", "ISOKERN_ALONE is '", asked,
          "', expected 1 or 0");
  if (alone || asked == "1") return std::nullopt;
  for (const char* variable : size_variables) {
    if (const auto size = number_in(variable)) {
      return *size > 1 ? std::optional(told_by(variable, *size)) : std::nullopt;
    }
  }
  // Unlike SLURM_NTASKS, only srun sets this. With --pty it gives the user's shell to task 0 alone.
  const bool in_shell = number_in("SLURM_PTY_PORT") && number_in("SLURM_PROCID") == 0;
  if (const int tasks = number_in("SLURM_STEP_NUM_TASKS").value_or(1); tasks > 1 && !in_shell) {
    return told_by("SLURM_STEP_NUM_TASKS", tasks);
  }
  for (const char* variable : rank_variables) {
    if (const int rank = number_in(variable).value_or(0); rank > 0) {
      return told_by(variable, rank + 1);
    }
  }
  return number_in("PMIX_RANK") ? std::optional(told_by("PMIX_RANK", 1)) : std::nullopt;
}

void require_one_process(const Launcher& launcher, const std::string& reason) {
  require(launcher.processes == 1, "a launcher started several processes (", launcher.evidence,
          "), and each would do the whole job: ", reason,
          ". Start one process, or give --alone if each has a job of its own");
}

bool claim_rank() {
  // A PMI server hangs up on a rank that has finished with MPI.
  if (const auto descriptor = number_in("PMI_FD")) {
    pollfd connection{*descriptor, 0, 0};
    if (poll(&connection, 1, 0) > 0) return false;
  }
  // A PMIx server does not, but it has a folder that it removes when the job ends.
  const std::string folder = text_of("PMIX_SERVER_TMPDIR");
  if (folder.empty()) return true;
  const std::string mark =
      folder + "/isokern." + text_of("PMIX_NAMESPACE") + "." + text_of("PMIX_RANK");
  const int descriptor = open(mark.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (descriptor < 0) return errno != EEXIST;
  close(descriptor);
  return true;
}

}  // namespace isokern::launcher
