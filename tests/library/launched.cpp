// Jobs that programs_test.cpp runs in real processes. The first argument names one.
#include <mpi.h>

#include <csignal>
#include <cstdlib>
#include <faro/faro.hpp>
#include <iostream>

namespace {

using Arguments = std::vector<std::string>;
using Row = std::pair<int, std::string>;

/// One key, with 100 MB of values.
void hot_key(faro::Context& context) {
  const auto rows = [&](std::int64_t count) {
    return context.range(count).map([](std::int64_t) { return Row(7, std::string(2000, 'x')); });
  };
  const auto bytes_in = [](faro::Values<std::string>& values) {
    std::size_t bytes = 0;
    for (const std::string& value : values) bytes += value.size();
    return bytes;
  };
  const auto one_side = [&](int, auto& values) { return bytes_in(values); };
  const auto both_sides = [&](int, auto& lefts, auto& rights) { return bytes_in(lefts) + bytes_in(rights); };
  const auto many = rows(50'000);
  const auto few = rows(2);
  for (const std::uint64_t result :
       {many.group_by_key().map_groups(one_side).collect().at(0),
        many.cogroup(few).map_groups(both_sides).collect().at(0), many.join(few).count(), few.join(many).count()}) {
    if (context.rank() == 0) std::cout << result << '\n';
  }
}

void job(faro::Context& context, const Arguments& args) {
  if (args.at(0) == "hot-key") return hot_key(context);
  if (args.at(0) == "throw" && context.rank() == std::stoi(args.at(1))) throw std::runtime_error("out of luck");
  const std::uint64_t count = context.range(100).count();
  if (context.rank() != 0) return;
  std::cout << context.size() << " ranks counted " << count << " for";
  for (const std::string& argument : args) std::cout << ' ' << argument;
  std::cout << '\n';
}

/// Two contexts at once, of which rank 1 leaves one by an exception. Nothing may reach the caller's communicator.
std::string embed(int rank) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  const auto handler = std::signal(SIGTERM, SIG_DFL);
  std::string report;
  {
    const faro::Settings settings = faro::Settings{}.set("memory", "64M");
    const faro::Context in_half(half, settings);
    try {
      const faro::Context in_world(MPI_COMM_WORLD, settings);
      report += std::to_string(in_world.from_local(std::vector<std::int64_t>(2)).count());
      if (rank == 1) throw std::runtime_error("out of luck");
      report += std::to_string(in_world.range(1).count());
    } catch (const faro::Error& error) {
      report += std::string_view(error.what()).starts_with("rank 1 on ") ? " told " : error.what();
    } catch (const std::runtime_error&) {
      report += " threw ";
    }
    report += std::to_string(in_half.from_local(std::vector<std::int64_t>(2)).count());
    if (std::signal(SIGTERM, handler) != SIG_DFL) report += " with a signal handler";
  }
  try {
    const faro::Context nowhere(MPI_COMM_NULL);
  } catch (const faro::Error&) {
    report += " refused";
  }
  int has_message = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, half, &has_message, MPI_STATUS_IGNORE);
  MPI_Comm_free(&half);
  return has_message != 0 ? "a stray message" : report;
}

int run_from_mpi_program(const char* command) {
  MPI_Init(nullptr, nullptr);
  const int status = std::system(command);  // NOLINT(cert-env33-c): a shell is what is being tested
  MPI_Finalize();
  return WEXITSTATUS(status);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == "system") return run_from_mpi_program(argv[2]);
  if (argc != 2 || std::string_view(argv[1]) != "embed") return faro::run(argc, argv, job);
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::cout << embed(rank) + '\n' << std::flush;
  const faro::Context outlives_mpi(MPI_COMM_WORLD, faro::Settings{}.set("memory", "64M"));
  MPI_Finalize();
}
