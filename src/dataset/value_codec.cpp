#include "faro/detail/value_codec.hpp"

#include <cstdint>
#include <streambuf>

#include "base/errors.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

unsigned boost_version() {
  const auto version = boost::archive::BOOST_ARCHIVE_VERSION();
  return version;
}

/// A Boost archive whose bytes go straight into the record, between those of the small archive.
class BoostOutput final : std::streambuf {
 public:
  BoostOutput(ByteWriter& out, std::string_view record) : out_(out), record_(record), archive_(*this, kArchiveFlags) {
    out.append_varint(boost_version());
  }

  [[nodiscard]] boost::archive::binary_oarchive& archive() { return archive_; }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize size) override {
    // Boost reads a field of the record itself only if a pointer has led it there.
    if (size != 0) require_outside(record_, bytes);
    out_.append({bytes, static_cast<std::size_t>(size)});
    return size;
  }

  ByteWriter& out_;
  std::string_view record_;
  boost::archive::binary_oarchive archive_;
};

class BoostInput final : std::streambuf {
 public:
  explicit BoostInput(ByteReader& in) : in_(in), archive_(*this, kArchiveFlags) {
    using Version = decltype(boost::archive::BOOST_ARCHIVE_VERSION());
    const auto version = static_cast<unsigned>(in.take_varint());
    if (version > boost_version()) fail(kBadData, "a stored pointer was written by a newer Boost");
    archive_.set_library_version(Version(version));
  }

  [[nodiscard]] boost::archive::binary_iarchive& archive() { return archive_; }

 private:
  std::streamsize xsgetn(char* bytes, std::streamsize size) override {
    const auto count = static_cast<std::size_t>(size);
    in_.take(count).copy(bytes, count);
    return size;
  }

  ByteReader& in_;
  boost::archive::binary_iarchive archive_;
};

}  // namespace

std::shared_ptr<boost::archive::binary_oarchive> OutputArchive::open_boost_archive() const {
  const auto output = std::make_shared<BoostOutput>(out_, record_);
  return {output, &output->archive()};
}

std::shared_ptr<boost::archive::binary_iarchive> InputArchive::open_boost_archive() {
  const auto input = std::make_shared<BoostInput>(in_);
  return {input, &input->archive()};
}

void throw_newer_class_version(unsigned stored, unsigned known) {
  fail(kBadData, "a stored value has version {} of its class, and this program knows only up to {}", stored, known);
}

void require_outside(std::string_view record, const void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(record.data()) >= record.size())
    return;
  fail(kUserCode, "a record holds a pointer into itself, which would come back detached: store an index instead");
}

void throw_elements_only() {
  fail(kBadData, "a stored container has only its elements, and its class has no insert() to take them");
}

void throw_unread_bytes() {
  fail(kBadData,
       "a stored value was not read to its end: it was written as another type, or its serialize() is not symmetric");
}

}  // namespace faro::detail
