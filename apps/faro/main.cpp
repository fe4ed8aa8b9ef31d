#include <algorithm>

#include "commands/commands.hpp"

int main(int argc, char** argv) { return faro::tool::run_tool({argv + std::min(argc, 1), argv + argc}); }
