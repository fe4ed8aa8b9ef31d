// Arrow's C data and C stream interfaces. Their specification fixes the layout of these structs.
#pragma once

#include <cstdint>
#include <utility>

namespace faro::detail {

struct ArrowSchema {
  static constexpr std::int64_t kNullable = 2;

  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowArrayStream*, ArrowArray* out);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// One of the three, which it releases.
template <class Struct>
class Owned : public Struct {
 public:
  Owned() : Struct{} {}
  /// Leaves `other` released.
  explicit Owned(Struct& other) : Struct(std::exchange(other, {})) {}
  Owned(Owned&& other) noexcept : Owned(static_cast<Struct&>(other)) {}
  Owned& operator=(Owned other) noexcept {
    std::swap<Struct>(*this, other);
    return *this;
  }
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }

  void move_to(Struct& out) { out = std::exchange<Struct>(*this, {}); }
};

}  // namespace faro::detail
