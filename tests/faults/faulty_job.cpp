#include "faults/faulty_job.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "dataset/engine.hpp"
#include "faro/faro.hpp"
#include "net/local_transport.hpp"

namespace faro::test {
namespace {

class HookedTransport final : public detail::Transport {
 public:
  HookedTransport(std::unique_ptr<Transport> real, const TransportHooks& hooks)
      : real_(std::move(real)), hooks_(hooks) {}

  void receive_chunk(int peer, int tag, std::span<char> into, std::function<void(std::size_t)> done) override {
    real_->receive_chunk(peer, tag, into, [this, into, done = std::move(done)](std::size_t size) {
      done(hooks_.after_chunk ? hooks_.after_chunk(into.first(size)) : size);
    });
  }

  void send_chunk(int peer, int tag, std::string_view bytes, std::function<void()> done) override {
    real(true).send_chunk(peer, tag, bytes, std::move(done));
  }

  [[nodiscard]] int rank() const override { return real_->rank(); }
  [[nodiscard]] int size() const override { return real_->size(); }
  void send(int peer, std::string message) override { real(true).send(peer, std::move(message)); }
  std::optional<Message> receive() override { return real(false).receive(); }
  bool progress() override { return real_->progress(); }
  [[nodiscard]] bool has_unfinished_transfers() const override { return real_->has_unfinished_transfers(); }

 private:
  Transport& real(bool is_sending) {
    if (hooks_.before) hooks_.before(is_sending);
    return *real_;
  }

  std::unique_ptr<Transport> real_;
  const TransportHooks& hooks_;
};

}  // namespace

FaultyJob::FaultyJob(int lines) {
  std::string text;
  std::map<std::string, std::int64_t> counts;
  for (int line = 0; line < lines; ++line) {
    const std::string word = fmt::format("word{}", line * line % (lines / 2 + 1));
    text += word + '\n';
    ++counts[word];
  }
  directory.write("in", text);
  std::filesystem::create_directory(directory.path("scratch"));

  std::vector<std::pair<std::int64_t, std::string>> rows;
  rows.reserve(counts.size());
  for (const auto& [word, count] : counts) rows.emplace_back(count, word);
  std::sort(rows.begin(), rows.end());
  for (const auto& [count, word] : rows) expected_ += fmt::format("{} {}\n", count, word);
}

std::string FaultyJob::run(const Rig& rig, const std::function<void(Context&)>& job) const {
  Settings settings;
  settings.set("memory=64M").set("threads=1").set("input.split_size=300").set("shuffle.partitions=3");
  settings.set("shuffle.store.memory=0")
      .set("shuffle.store.read_size=0")
      .set("log.level=error")
      .set("scratch", directory.path("scratch"));
  for (const auto& [name, value] : rig.settings.assignments()) settings.set(name, value);

  std::string first_error = "no error";
  std::once_flag once;
  std::vector<std::thread> threads;
  for (std::unique_ptr<detail::Transport>& transport : detail::make_local_transports(rig.ranks)) {
    threads.emplace_back(
        [&, hooked = std::make_unique<HookedTransport>(std::move(transport), rig.transport)]() mutable {
          try {
            Context context(
                std::make_shared<detail::Engine>(settings, detail::RuntimeOptions{std::move(hooked), *rig.files}));
            job(context);
          } catch (const Error& error) {
            std::call_once(once, [&] { first_error = error.what(); });
          }
        });
  }
  for (std::thread& thread : threads) thread.join();
  return first_error;
}

void FaultyJob::count_and_sort(const Context& context, const std::string& output) const {
  using Tally = std::pair<std::string, std::int64_t>;
  context.read_lines(directory.path("in"))
      .map([](std::string_view word) { return Tally(word, 1); })
      .reduce_by_key(std::plus<>{})
      .sort_by([](const Tally& tally) { return std::tie(tally.second, tally.first); })
      .map([](const Tally& tally) { return fmt::format("{} {}", tally.second, tally.first); })
      .write_lines(directory.path(output), {.overwrite = true});
}

std::string FaultyJob::count_and_sort(const Rig& rig, const std::string& output) const {
  return run(rig, [&](const Context& context) { count_and_sort(context, output); });
}

std::vector<std::string> FaultyJob::scratch_files(std::string_view part) const {
  std::vector<std::string> paths;
  for (const std::string& name : directory.files()) {
    if (name.starts_with("scratch/") && name.find(part, name.rfind('/')) != std::string::npos) {
      paths.push_back(directory.path(name));
    }
  }
  return paths;
}

void flip_bit(const std::string& path) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(-2, std::ios::end).get();
  file.seekp(-2, std::ios::end).put(static_cast<char>(byte ^ 1));
}

}  // namespace faro::test
