// When the machine or the input is against it, the program says why and leaves no partial file.

#include <gmock/gmock.h>

#include <algorithm>

#include "support/program.hpp"

namespace isokern::test {
namespace {

using testing::HasSubstr;

class Adversity : public testing::Test {
 protected:
  void SetUp() override {
    folder_.write("points", "1 2\n3 4\n");
    folder_.write("result", "old");
  }

  /// Runs `command`, which must leave `result` as it was and add no file of the program's.
  Outcome run_harmlessly(const std::string& command) {
    Outcome outcome = run(folder_, command);
    EXPECT_EQ(read_file(folder_.path() / "result"), "old") << command;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
      EXPECT_THAT(entry.path().filename().string(), testing::Not(HasSubstr(".part"))) << command;
    }
    return outcome;
  }

  void expect_failure(const std::string& command, int status, const std::string& message) {
    const Outcome outcome = run_harmlessly(command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_THAT(outcome.errors, HasSubstr(message)) << command;
    EXPECT_LE(std::ranges::count(outcome.errors, '\n'), 2) << outcome.errors;
  }

  static bool has_gpu() { return backend_names().back() == "cuda"; }

  /// Caps the heap at 400 MB, except where the CUDA driver or a sanitizer needs it free.
  static std::string memory_cap() {
#ifdef ISOKERN_SANITIZE
    return "";
#else
    return has_gpu() ? "" : "export OMP_NUM_THREADS=2; ulimit -d 400000; ";
#endif
  }

  TemporaryFolder folder_;
};

const std::string long_output = "isokern correlate points --bins lin:0:180:100000";

TEST_F(Adversity, AFullDisk) {
  expect_failure(long_output + " -o /dev/full --summary result", 1, "No space left on device");
  expect_failure(long_output + " >/dev/full", 1, "standard output: No space left on device");
  expect_failure("ulimit -f 64; " + long_output + " -o result", 1, "result: File too large");
}

TEST_F(Adversity, AClosedPipeEndsItQuietly) {
  const Outcome outcome = run_harmlessly(long_output + " --summary result | head -n 1");
  EXPECT_EQ(outcome.output, "lo_deg,hi_deg,DD\n");
  EXPECT_THAT(outcome.errors, testing::AnyOf("", HasSubstr("Broken pipe")));
}

TEST_F(Adversity, StandardStreamsThatAreClosedFullOrShared) {
  const std::string warning_run = "isokern correlate empty --bins 0,1";
  folder_.write("empty", "");
  for (const char* errors : {"2>&-", "2>/dev/full"}) {
    EXPECT_EQ(run_harmlessly(warning_run + " -o out " + errors + " && cat out").output,
              "lo_deg,hi_deg,DD\n0,1,0\n");
  }
  expect_failure(long_output + " --summary -", 2, "two outputs would be mixed");
  expect_failure(long_output + " -o result --summary /dev/fd/9 9>&-", 2, "/dev/fd/9 is not open");
  const std::string logged =
      "echo earlier >log; " + warning_run + " -o out --summary /dev/stderr 2>>log; cat log";
  EXPECT_THAT(run_harmlessly(logged).output, testing::StartsWith("earlier\n"));
}

TEST_F(Adversity, AnInterrupt) {
  // The shell's open of the pipe returns once the program, its output begun, waits for input.
  for (const std::string signal : {"INT", "TERM", "HUP", "USR1"}) {
    const Outcome outcome = run_harmlessly(
        "rm -f pipe; mkfifo pipe; env --default-signal isokern invert pipe -o result & "
        "exec 3>pipe; ls; kill -s " +
        signal + " $!; wait $!; kill -l $?");
    EXPECT_THAT(outcome.output, HasSubstr("result.part"));
    EXPECT_THAT(outcome.output, testing::EndsWith(signal + "\n"));
  }
}

TEST_F(Adversity, TooLittleMemory) {
  const std::string readings = "seq 30000 | sed 's/.*/a,&,1/' >readings; ";
  const std::string gp =
      "isokern gp --kernel rbf --variance 1 --length 1 --noise 1 --at 0 -o result";
  if (has_gpu()) {
    // 64 sensors of 3.6 GB.
    expect_failure("seq 0 1919999 | awk '{ print $1 % 64, int($1 / 64), 1 }' >readings; " + gp +
                       " readings --memory 1000000",
                   1, "out of memory");
  } else if (!memory_cap().empty()) {
    expect_failure(readings + memory_cap() + gp + " readings", 1, "out of memory");
  } else {
    GTEST_SKIP() << "memory cannot be capped";
  }
}

TEST_F(Adversity, ACudaBuildWithNoGpu) {
  if (!has_gpu()) GTEST_SKIP() << "needs a CUDA build";
  // The status is 2 where the CPU would serve, and 1 in a build with no second runtime.
  const bool falls_back = run(folder_, "CUDA_VISIBLE_DEVICES= isokern info").status == 0;
  expect_failure("CUDA_VISIBLE_DEVICES= isokern correlate points --backend cuda -o result",
                 falls_back ? 2 : 1, falls_back ? "needs a usable GPU" : "needs a GPU");
}

TEST_F(Adversity, InputPastALimitIsRefusedInLittleMemory) {
  const std::pair<std::string, std::string> cases[] = {
      {"isokern correlate points --bins lin:0:1:99999999999", "1000000"},
      {"isokern correlate points points --jackknife 5000", "4096"},
      {"yes 1 | tr -d '\\n' 2>&- | isokern pixel /dev/stdin", "limit of 1 MiB"},
      {"yes '#' 2>&- | isokern pixel /dev/stdin", "limit of 16 MiB"},
      {"echo 0,70000,0,1 >digis; isokern pixel digis", "65534"},
      {"echo 100000 1000 1000 1 >m; isokern invert m", "limit of 2147483648"},
      {"echo 2000 1000 1000 1 >m; isokern invert m", "m:"},
      {"seq 40000 | sed 's/.*/a,&,1/' >r; "
       "isokern gp r --kernel rbf --variance 1 --length 1 --noise 1 --at 0",
       "32768"},
      {"(echo '<event>'; yes 1 | head -c 70000000) | gzip -1 >e; isokern unweight e", "64 MiB"},
  };
  for (const auto& [command, message] : cases) {
    expect_failure(memory_cap() + command + " -o result", 2, message);
  }
}

}  // namespace
}  // namespace isokern::test
