#include "formats/parquet/metadata.hpp"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TVirtualTransport.h>

namespace faro::detail::parquet {
namespace {

namespace wire = apache::thrift::protocol;
using apache::thrift::transport::TVirtualTransport;

template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;
template <class T>
constexpr bool kIsOptional = false;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
constexpr wire::TType wire_type() {
  if constexpr (kIsOptional<T>) return wire_type<typename T::value_type>();
  if (std::is_same_v<T, bool>) return wire::T_BOOL;
  if (std::is_same_v<T, std::int8_t>) return wire::T_BYTE;
  if (std::is_same_v<T, std::int32_t> || std::is_enum_v<T>) return wire::T_I32;
  if (std::is_same_v<T, std::int64_t>) return wire::T_I64;
  if (std::is_same_v<T, std::string> || std::is_same_v<T, LongString>) return wire::T_STRING;
  return kIsList<T> ? wire::T_LIST : wire::T_STRUCT;
}

/// Joins Thrift to a cursor or a writer.
class Transport final : public TVirtualTransport<Transport> {
 public:
  Transport(Cursor* in, ByteWriter* out) : in_(in), out_(out) {}

  std::uint32_t read(std::uint8_t* into, std::uint32_t size) {
    in_->read({reinterpret_cast<char*>(into), size});
    return size;
  }
  void write(const std::uint8_t* bytes, std::uint32_t size) {
    out_->append({reinterpret_cast<const char*>(bytes), size});
  }

 private:
  Cursor* in_;
  ByteWriter* out_;
};

using Protocol = wire::TCompactProtocolT<Transport>;

class ThriftReader {
 public:
  explicit ThriftReader(Cursor& in) : in_(in), protocol_(std::make_shared<Transport>(&in, nullptr)) {}

  /// `intercept(id, type)` returns whether it has read a field itself.
  template <class T>
  void read_struct(T& value, const auto& intercept) {
    for_each_field([&](std::int16_t id, wire::TType type) {
      bool is_read = intercept(id, type);
      value.fields([&]<class Member>(int wanted, Member& member) {
        if (is_read || id != wanted || type != wire_type<Member>()) return;
        read(member);
        is_read = true;
      });
      if (!is_read) skip(type, 0);
    });
  }

  template <class T>
  void read(T& value) {
    if constexpr (kIsOptional<T>) {
      read(value.emplace());
    } else if constexpr (kIsList<T>) {
      using Element = typename T::value_type;
      for_each_element(wire_type<Element>(), [&] {
        spend(sizeof(Element));
        read(value.emplace_back());
      });
    } else if constexpr (std::is_enum_v<T>) {
      std::int32_t number = 0;
      read(number);
      value = static_cast<T>(number);
    } else {
      read_struct(value, [](std::int16_t, wire::TType) { return false; });
    }
  }
  void read(bool& value) { protocol_.readBool(value); }
  void read(std::int8_t& value) { protocol_.readByte(value); }
  void read(std::int32_t& value) { protocol_.readI32(value); }
  void read(std::int64_t& value) { protocol_.readI64(value); }
  // Thrift would allocate whatever a string's length says.
  void read(std::string& value) {
    const std::uint64_t size = in_.take_varint();
    value.resize(std::min<std::uint64_t>(size, kLongestString + 1));
    spend(value.size());
    in_.read(value);
    in_.skip(size - value.size());
  }

  void read(LongString& value) {
    const std::uint64_t size = in_.take_varint();
    value.text.resize(size <= LongString::kMostBytes ? size : 0);
    in_.read(value.text);
    in_.skip(size - value.text.size());
  }

  void read(std::vector<KeyValue>& kept) {
    for_each_element(wire::T_STRUCT, [&] {
      KeyValue pair;
      read(pair);
      if (pair.key == kArrowSchemaKey) kept = {std::move(pair)};
    });
  }

  void for_each_element(wire::TType wanted, const auto& visit) {
    wire::TType type = wire::T_STOP;
    std::uint32_t count = 0;
    protocol_.readListBegin(type, count);
    // Some writers give a list of enums the type of a shorter integer, whose encoding is the same.
    const bool fits = type == wanted || (type == wire::T_I16 && wanted == wire::T_I32);
    require_sound(count == 0 || fits, "a list in its metadata has the wrong type");
    for (; count != 0; --count) visit();
  }

 private:
  /// What one structure may take on the heap, which is inside a rank's reserve.
  static constexpr std::size_t kMostBytes = 6 * kMiB;
  static constexpr int kDeepest = 32;

  void spend(std::size_t bytes) {
    if ((spent_bytes_ += bytes) > kMostBytes) throw BadFile("it has too many columns, or their names are too long");
  }

  void for_each_field(const auto& visit) {
    std::string unused;
    protocol_.readStructBegin(unused);
    for (;;) {
      wire::TType type = wire::T_STOP;
      std::int16_t id = 0;
      protocol_.readFieldBegin(unused, type, id);
      if (type == wire::T_STOP) break;
      visit(id, type);
    }
    protocol_.readStructEnd();
  }

  void skip(wire::TType type, int depth) {
    require_sound(depth < kDeepest, "its metadata is nested too deep");
    if (type == wire::T_STRING) return in_.skip(in_.take_varint());
    if (type == wire::T_STRUCT) return for_each_field([&](std::int16_t, wire::TType of) { skip(of, depth + 1); });
    require_sound(type != wire::T_MAP && type != wire::T_SET, "its metadata has a map or a set");
    if (type != wire::T_LIST) return static_cast<void>(protocol_.skip(type));
    std::uint32_t count = 0;
    for (protocol_.readListBegin(type, count); count != 0; --count) skip(type, depth + 1);
  }

  Cursor& in_;
  Protocol protocol_;
  std::size_t spent_bytes_ = 0;
};

class ThriftWriter {
 public:
  explicit ThriftWriter(ByteWriter& out) : protocol_(std::make_shared<Transport>(nullptr, &out)) {}

  /// `after(id)` may write further fields.
  template <class T>
  void write_struct(T& value, const auto& after) {
    protocol_.writeStructBegin("");
    value.fields([&](int id, auto& member) {
      write_field(static_cast<std::int16_t>(id), member);
      after(id);
    });
    protocol_.writeFieldStop();
    protocol_.writeStructEnd();
  }

  template <class T>
  void write(T& value) {
    if constexpr (kIsList<T>) {
      protocol_.writeListBegin(wire_type<typename T::value_type>(), static_cast<std::uint32_t>(value.size()));
      for (auto& element : value) write(element);
    } else if constexpr (std::is_enum_v<T>) {
      protocol_.writeI32(static_cast<std::int32_t>(value));
    } else {
      write_struct(value, [](int) {});
    }
  }
  void write(bool value) { protocol_.writeBool(value); }
  void write(std::int8_t value) { protocol_.writeByte(value); }
  void write(std::int32_t value) { protocol_.writeI32(value); }
  void write(std::int64_t value) { protocol_.writeI64(value); }
  void write(std::string& value) { protocol_.writeBinary(value); }
  void write(LongString& value) { write(value.text); }

  void begin_list_of_structs(std::int16_t id, std::uint32_t count) {
    protocol_.writeFieldBegin("", wire::T_LIST, id);
    protocol_.writeListBegin(wire::T_STRUCT, count);
  }

 private:
  template <class T>
  void write_field(std::int16_t id, T& member) {
    if constexpr (kIsOptional<T>) {
      if (member) write_field(id, *member);
    } else {
      protocol_.writeFieldBegin("", wire_type<T>(), id);
      write(member);
    }
  }

  Protocol protocol_;
};

template <class T>
T parse(const std::function<void(T&)>& read) {
  T value;
  try {
    read(value);
  } catch (const apache::thrift::TException&) {
    refuse_damage("its metadata does not parse");
  }
  return value;
}

/// Unwinds a read that has the schema, and wants no more.
struct HasSchema {};

}  // namespace

PageHeader read_page_header(Cursor& in) {
  return parse<PageHeader>([&](PageHeader& header) { ThriftReader(in).read(header); });
}

RowGroup read_row_group(Cursor& in) {
  return parse<RowGroup>([&](RowGroup& group) { ThriftReader(in).read(group); });
}

FileMetaData read_file_metadata(Cursor& in, const VisitRowGroup& visit) {
  return parse<FileMetaData>([&](FileMetaData& metadata) {
    ThriftReader reader(in);
    bool has_row_groups = false;
    const auto read_row_groups = [&](std::int16_t id, wire::TType type) {
      if (!metadata.schema.empty() && !visit) throw HasSchema{};
      require_sound(metadata.schema.empty() || id != FileMetaData::kSchemaField, "it has two schemas");
      if (id != FileMetaData::kRowGroupsField || type != wire::T_LIST) return false;
      require_sound(!metadata.schema.empty(), "its row groups come before its schema");
      has_row_groups = true;
      reader.for_each_element(wire::T_STRUCT, [&] {
        const std::uint64_t position = in.position();
        visit(read_row_group(in), position);
      });
      return true;
    };
    try {
      reader.read_struct(metadata, read_row_groups);
      require_sound(has_row_groups || !visit, "its footer has no list of row groups");
    } catch (const HasSchema&) {
      return;
    }
  });
}

void write_page_header(PageHeader header, ByteWriter& out) { ThriftWriter(out).write(header); }

void write_row_group(RowGroup group, ByteWriter& out) { ThriftWriter(out).write(group); }

void write_file_metadata(FileMetaData metadata, std::uint32_t row_groups, const std::function<void()>& write_row_groups,
                         ByteWriter& out) {
  ThriftWriter writer(out);
  writer.write_struct(metadata, [&](int id) {
    if (id + 1 != FileMetaData::kRowGroupsField) return;
    writer.begin_list_of_structs(FileMetaData::kRowGroupsField, row_groups);
    write_row_groups();
  });
}

}  // namespace faro::detail::parquet
