#include "faro/settings.hpp"

#include "commands/commands.hpp"

namespace faro::tool {
namespace {

class SettingsCommand final : public Command {
 public:
  Options options() override { return {}; }

  int run(std::vector<std::string> operands) override {
    if (!operands.empty()) refuse("settings takes no operand, and was given '{}'", operands.front());
    for (const Settings::Description& setting : Settings::describe()) {
      fmt::print("{}={}\n    {}\n", setting.name, setting.default_value, setting.meaning);
      if (!setting.spark_name.empty()) fmt::print("    Spark: {}\n", setting.spark_name);
    }
    return 0;
  }
};

}  // namespace

CommandSpec settings_command() {
  return {"settings",
          "",
          "list the engine's settings and their defaults",
          {{"faro settings", "see what --set NAME=VALUE takes"}},
          "Each setting is shown with its default, its meaning, and Spark's name for it.",
          make_command<SettingsCommand>};
}

}  // namespace faro::tool
