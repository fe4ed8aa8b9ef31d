#include "bench/hardware.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <fstream>
#include <map>
#include <set>
#include <tuple>
#include <vector>

namespace faro::tool {
namespace {

/// The machine's name, its RAM, and the processors that the rank may run on.
using RankFacts = std::tuple<std::string, std::uint64_t, std::vector<std::size_t>>;

std::string machine_name() {
  std::string name;
  if (std::ifstream("/proc/sys/kernel/random/boot_id") >> name) return name;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

RankFacts own_facts() {
  std::array<cpu_set_t, 8> sets{};
  sched_getaffinity(0, sizeof sets, sets.data());
  std::vector<std::size_t> processors;
  for (std::size_t processor = 0; processor < sets.size() * CPU_SETSIZE; ++processor) {
    if (CPU_ISSET_S(processor, sizeof sets, sets.data())) processors.push_back(processor);
  }
  return {machine_name(), static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), processors};
}

std::string processor_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "an unnamed processor";
}

}  // namespace

Hardware Hardware::survey(const Context& context, std::optional<std::uint64_t> threads) {
  struct Machine {
    std::uint64_t ranks = 0;
    std::uint64_t memory_bytes = 0;
    std::set<std::size_t> processors;
  };
  std::map<std::string, Machine> machines;
  for (const auto& [name, memory_bytes, processors] : context.from_local(std::vector{own_facts()}).collect()) {
    Machine& machine = machines[name];
    ++machine.ranks;
    machine.memory_bytes = memory_bytes;
    machine.processors.insert(processors.begin(), processors.end());
  }

  Hardware hardware{processor_model(), machines.size()};
  for (const auto& [name, machine] : machines) {
    const std::uint64_t cores = machine.processors.size();
    const std::uint64_t all_threads =
        machine.ranks * threads.value_or(std::max<std::uint64_t>(cores / machine.ranks, 1));
    hardware.cores += cores;
    hardware.memory_bytes += machine.memory_bytes;
    hardware.cores_used += std::min(all_threads, cores);
    hardware.oversubscribed |= all_threads > cores;
  }
  return hardware;
}

}  // namespace faro::tool
