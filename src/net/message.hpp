// Control messages and plans are structs with a serialize() for Boost.
#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "net/transport.hpp"

namespace faro::detail {

constexpr unsigned kArchiveFlags = boost::archive::no_header | boost::archive::no_codecvt;

/// Each message has an archive of its own. The bytes are for ranks of one build, except that a checkpoint
/// stores the results of map tasks and the values of the plan.
template <class T>
[[nodiscard]] std::string encode(const T& message) {
  std::stringbuf bytes;
  boost::archive::binary_oarchive(bytes, kArchiveFlags) << message;
  return std::move(bytes).str();
}

/// For a body whose size a caller's data decides.
inline void check_body_size(const std::string& body) {
  if (body.size() > Transport::kMostBodyBytes)
    fail(kBadUsage, "the result is over 2 GB: use collect() or to_local() for it");
}

template <class T>
[[nodiscard]] T decode(std::string encoded) {
  std::stringbuf bytes(std::move(encoded));
  T message{};
  boost::archive::binary_iarchive(bytes, kArchiveFlags) >> message;
  return message;
}

template <class T>
[[nodiscard]] std::vector<T> decode_each(std::vector<std::string> encoded) {
  std::vector<T> messages;
  messages.reserve(encoded.size());
  for (std::string& bytes : encoded) messages.push_back(decode<T>(std::move(bytes)));
  return messages;
}

}  // namespace faro::detail
