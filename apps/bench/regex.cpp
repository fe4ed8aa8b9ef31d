// The yardstick for compile time.
#include <regex>

int main(int, char** argv) { return static_cast<int>(std::regex(argv[0]).mark_count()); }
