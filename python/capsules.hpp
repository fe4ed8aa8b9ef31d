// What the two modules share: how objects and errors cross into Python. All of it needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>

#include "faro/error.hpp"

namespace faro::python {

namespace nb = nanobind;

/// Of a std::unique_ptr<Transport>.
constexpr const char* kTransportCapsule = "faro_transport";

/// The capsule owns the value.
template <class T>
[[nodiscard]] nb::capsule to_capsule(T value, const char* name) {
  return {new T(std::move(value)), name, [](void* own) noexcept { delete static_cast<T*>(own); }};
}

template <class T>
[[nodiscard]] T& in_capsule(nb::handle capsule, const char* name) {
  void* const value = PyCapsule_GetPointer(capsule.ptr(), name);
  if (value == nullptr) throw nb::python_error();
  return *static_cast<T*>(value);
}

/// A message may quote bytes that are not UTF-8.
[[nodiscard]] inline nb::object to_text(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "backslashreplace");
}

/// Makes a faro::Error the subclass of faro.Error for its kind.
inline void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const nb::object type = nb::module_::import_("faro._errors").attr("BY_KIND")[static_cast<int>(error.kind())];
      PyErr_SetObject(type.ptr(), to_text(error.what()).ptr());
    }
  });
}

}  // namespace faro::python
