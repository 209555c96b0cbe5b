// One-dimensional arrays in PostgreSQL's binary format, which costs the server far less to read and
// write than text does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pg/param.hpp"

namespace weir::pg {

enum class Type : std::uint16_t { bytea = 17, bigint = 20, text = 25, interval = 1186 };

// Nulls at the end are left out: unnest() pads an array that is shorter than its neighbours.
class ArrayWriter {
 public:
  explicit ArrayWriter(Type type) : type_(type) {}

  void add_null() { ++pending_nulls_; }
  void add_bytes(std::string_view bytes);
  void add_integer(std::int64_t value);
  void add_interval(Duration value);
  [[nodiscard]] std::size_t bytes() const { return elements_.size(); }
  [[nodiscard]] Param finish() const;

 private:
  Type type_;
  std::string elements_;
  std::int32_t count_ = 0;
  std::int32_t pending_nulls_ = 0;
  bool has_nulls_ = false;
};

template <typename Range>
Param array_of(const Range& values) {
  constexpr bool is_integer = std::is_integral_v<typename Range::value_type>;
  ArrayWriter writer(is_integer ? Type::bigint : Type::text);
  for (const auto& value : values) {
    if constexpr (is_integer) {
      writer.add_integer(value);
    } else {
      writer.add_bytes(value);
    }
  }
  return writer.finish();
}

// Reads a binary integer of 4 or 8 bytes.
std::int64_t read_integer(std::string_view bytes);
// Null is false.
inline bool read_boolean(std::string_view bytes) { return bytes == "\1"; }
// Reads a count of microseconds that may be null.
inline std::optional<Duration> read_microseconds(std::string_view bytes) {
  return bytes.empty() ? std::nullopt : std::optional(Duration(read_integer(bytes)));
}

// Empty `bytes`, as a null gives, is an empty array. Past the end, every element is null.
class ArrayReader {
 public:
  explicit ArrayReader(std::string_view bytes);

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  std::optional<std::string_view> next();
  std::optional<std::int64_t> next_integer();

 private:
  std::string_view rest_;
};

std::vector<std::int64_t> read_integers(std::string_view array_bytes);

}  // namespace weir::pg
