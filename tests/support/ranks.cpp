#include "support/ranks.hpp"

#include <gmock/gmock.h>

#include <thread>
#include <vector>

#include "dataset/engine.hpp"
#include "faro/context.hpp"
#include "net/local_transport.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {

void run_ranks(int ranks, const Settings& settings, const std::function<void(Context&)>& job,
               detail::FileSystem& files) {
  for (const std::string& error : try_ranks(std::vector(static_cast<std::size_t>(ranks), settings), job, files)) {
    if (!error.empty()) ADD_FAILURE() << "a rank " << error;
  }
}

std::vector<std::string> try_ranks(const std::vector<Settings>& settings, const std::function<void(Context&)>& job,
                                   detail::FileSystem& files) {
  const TemporaryDirectory scratch;
  auto transports = detail::make_local_transports(static_cast<int>(settings.size()));
  std::vector<std::string> errors(settings.size());
  std::vector<std::thread> threads;
  for (std::size_t rank = 0; rank < settings.size(); ++rank) {
    Settings all = Settings{}.set("memory", "64M").set("threads", "2");
    for (const auto& [name, value] : settings[rank].assignments()) all.set(name, value);
    if (detail::Config::from(all).scratch_directories.empty()) all.set("scratch", scratch.path());
    threads.emplace_back([&, rank, all] {
      try {
        Context context(
            std::make_shared<detail::Engine>(all, detail::RuntimeOptions{std::move(transports[rank]), files}));
        job(context);
      } catch (const std::exception& error) {
        errors[rank] = std::string("threw: ") + error.what();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(scratch.files(), testing::IsEmpty());
  return errors;
}

Settings tight_settings() {
  return Settings{}
      .set("input.split_size", "4K")
      .set("shuffle.spill.force_records", "97")
      .set("shuffle.spill.batch_records", "13")
      .set("shuffle.merge.fan_in", "2")
      .set("shuffle.store.memory", "32K")
      .set("shuffle.store.file_size", "1K")
      .set("shuffle.store.read_size", "1K")
      .set("shuffle.fetch.max_bytes", "2K")
      .set("shuffle.fetch.max_requests", "3")
      .set("shuffle.fetch.max_blocks", "2");
}

}  // namespace faro::test
