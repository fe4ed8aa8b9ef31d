#pragma once

#include <fmt/format.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/wording.hpp"
#include "faro/error.hpp"

namespace faro::tool {

using detail::excerpt;
using detail::suggestion;

constexpr int kDifferenceStatus = 1;

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fmt::format(format, std::forward<Arguments>(arguments)...), ErrorKind::kBadUsage);
}

struct Option {
  /// Where help shows it. A hidden one is another spelling, or is there to be refused by name.
  enum class Listing { kOwn, kCommon, kHidden };

  /// Zero if it has only a long name.
  char letter = 0;
  /// Empty if it has only a letter.
  std::string_view name;
  /// Empty if it takes no value. As `[=NAME]`, a value may follow the long name, and never the letter.
  std::string_view value_name;
  std::string_view help;
  std::function<void(std::string_view value)> apply;
  Listing listing = Listing::kOwn;

  [[nodiscard]] bool needs_value() const { return !value_name.empty() && !value_name.starts_with('['); }
};

using Options = std::vector<Option>;

[[nodiscard]] inline Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// One run of a command. Its options are applied to it, and then it runs.
class Command {
 public:
  virtual ~Command() = default;
  [[nodiscard]] virtual Options options() = 0;
  /// Returns the exit status.
  [[nodiscard]] virtual int run(std::vector<std::string> operands) = 0;

  [[nodiscard]] const std::string& name() const { return name_; }
  void set_name(std::string_view name) { name_ = name; }

 private:
  std::string name_;
};

struct Example {
  std::string_view line;
  std::string_view meaning;
};

/// All that help is made from.
struct CommandSpec {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::vector<Example> examples;
  std::string_view details;
  std::unique_ptr<Command> (*make)();
};

template <class T>
[[nodiscard]] std::unique_ptr<Command> make_command() {
  return std::make_unique<T>();
}

}  // namespace faro::tool
