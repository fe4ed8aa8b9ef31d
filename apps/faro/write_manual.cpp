// Run by the build: write_manual MAN_PAGE COMPLETION.
#include <fstream>
#include <string>

#include "cli/manual.hpp"
#include "commands/commands.hpp"

int main(int argc, char** argv) {
  const auto write = [](const char* path, const std::string& text) {
    return (std::ofstream(path) << text << std::flush).good();
  };
  const auto commands = faro::tool::all_commands();
  const bool written = argc == 3 && write(argv[1], faro::tool::man_page(commands)) &&
                       write(argv[2], faro::tool::bash_completion(commands));
  return written ? 0 : 1;
}
