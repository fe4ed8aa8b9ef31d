// The types of the records in objects-v1.bin. A change to one of them must keep that file readable.
#pragma once

#include <boost/serialization/base_object.hpp>
#include <boost/serialization/shared_ptr.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "faro/faro.hpp"

namespace faro::test {

struct Series : std::vector<int> {
  std::string name;
};

template <class Archive>
void serialize(Archive& archive, Series& series, unsigned) {
  archive& boost::serialization::base_object<std::vector<int>>(series) & series.name;
}

struct Note {
  std::string text;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& text;
  }
};

/// Owns a Note through a raw pointer.
struct Folder {
  Folder() = default;
  Folder(const Folder& other) : series(other.series), note(other.note != nullptr ? new Note(*other.note) : nullptr) {}
  Folder& operator=(Folder other) {
    std::swap(series, other.series);
    std::swap(note, other.note);
    return *this;
  }
  ~Folder() { delete note; }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& series& on_heap(note);
  }

  Series series;
  Note* note = nullptr;
};

struct Address {
  std::string town;
  int street = 0;
  [[nodiscard]] auto faro_key() const { return std::tie(town, street); }
};

using StoredRecord =
    std::tuple<Series, Folder, std::shared_ptr<Note>, Address, std::map<std::string, std::optional<double>>>;

}  // namespace faro::test
