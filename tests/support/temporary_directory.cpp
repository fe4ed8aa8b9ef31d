#include "support/temporary_directory.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "storage/temporary_path.hpp"

namespace faro::test {

namespace fs = std::filesystem;

TemporaryDirectory::TemporaryDirectory() : path_(fs::temp_directory_path() / ("test-" + detail::unique_name())) {
  fs::create_directory(path_);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(std::string_view name, std::string_view bytes) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string TemporaryDirectory::read(std::string_view name) const {
  std::ostringstream bytes;
  if (!fs::is_directory(path(name))) {
    std::ifstream file(path(name), std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path(name));
    bytes << file.rdbuf();
    return bytes.str();
  }
  if (!fs::exists(fs::path(path(name)) / "_SUCCESS")) throw std::runtime_error(path(name) + " has no _SUCCESS");
  std::string parts;
  for (const std::string& file : files()) {
    if (file.starts_with((fs::path(name) / "part-").string())) parts += read(file);
  }
  return parts;
}

std::vector<std::string> TemporaryDirectory::files() const {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_)) {
    if (!entry.is_directory()) found.push_back(entry.path().lexically_relative(path_));
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace faro::test
