#include "support/shell.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace faro::test {
namespace {

#ifdef FARO_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

/// A finding has a status that no test expects. Open MPI leaks, so mpirun turns the leak check off for its ranks.
constexpr const char* kSanitizerVariables =
    "ASAN_OPTIONS=exitcode=86 UBSAN_OPTIONS=exitcode=86:print_stacktrace=1 "
    "OMPI_MCA_mca_base_env_list=ASAN_OPTIONS=exitcode=86:detect_leaks=0";

}  // namespace

ShellResult shell(const TemporaryDirectory& directory, const std::string& line) {
  const TemporaryDirectory own;
  own.write("line", line);
  // Launchers that share a session directory race to make and remove it.
  std::string script = fmt::format(
      "cd '{0}' && export LC_ALL=C PATH='{2}:{3}/tests/support/bin':\"$PATH\" FARO_MPIEXEC='{4}' "
      "OMPI_MCA_orte_tmpdir_base='{1}' {5} && "
      "/usr/bin/time -q -f %M -o '{1}/peak' timeout -k 5 200 bash -o errexit -o pipefail '{1}/line' </dev/null "
      ">'{1}/out' "
      "2>'{1}/err'",
      directory.path(), own.path(), FARO_BINARY_DIRECTORY, FARO_SOURCE_DIRECTORY, FARO_MPIEXEC,
      kIsSanitized ? kSanitizerVariables : "");
  std::array<char*, 4> arguments = {const_cast<char*>("bash"), const_cast<char*>("-c"), script.data(), nullptr};
  pid_t child = 0;
  int status = 0;
  EXPECT_EQ(posix_spawnp(&child, "bash", nullptr, nullptr, arguments.data(), environ), 0);
  EXPECT_EQ(waitpid(child, &status, 0), child);
  ShellResult result{WEXITSTATUS(status), own.read("out"), own.read("err")};
  if (!kIsSanitized) result.peak_mib = std::stod(own.read("peak")) / 1024;
  // The line may have hidden the status.
  EXPECT_EQ(result.err.find("Sanitizer"), std::string::npos) << line << '\n' << result.err;
  return result;
}

std::string shell_output(const TemporaryDirectory& directory, const std::string& line) {
  ShellResult result = shell(directory, line);
  EXPECT_EQ(result.status, 0) << line << '\n' << result.err;
  return std::move(result.out);
}

}  // namespace faro::test
