#include "pg/array.hpp"

#include <endian.h>
#include <weir/error.hpp>

#include <array>
#include <cstring>

namespace weir::pg {
namespace {

// Dimensions, whether there are nulls, element type, length and lower bound.
constexpr std::size_t header_size = 5 * sizeof(std::int32_t);

void append(std::string& out, std::int32_t value) {
  const auto bytes = htobe32(static_cast<std::uint32_t>(value));
  out.append(reinterpret_cast<const char*>(&bytes), sizeof bytes);
}

}  // namespace

void ArrayWriter::add_bytes(std::string_view bytes) {
  has_nulls_ = has_nulls_ || pending_nulls_ > 0;
  count_ += pending_nulls_ + 1;
  for (; pending_nulls_ > 0; --pending_nulls_) append(elements_, -1);
  append(elements_, static_cast<std::int32_t>(bytes.size()));
  elements_ += bytes;
}

void ArrayWriter::add_integer(std::int64_t value) {
  const auto bytes = htobe64(static_cast<std::uint64_t>(value));
  add_bytes({reinterpret_cast<const char*>(&bytes), sizeof bytes});
}

void ArrayWriter::add_interval(Duration value) {
  // Microseconds, then days and months.
  const std::array<std::uint64_t, 2> bytes{htobe64(static_cast<std::uint64_t>(value.count())), 0};
  add_bytes({reinterpret_cast<const char*>(bytes.data()), sizeof bytes});
}

Param ArrayWriter::finish() const {
  std::string bytes;
  bytes.reserve(header_size + elements_.size());
  for (const auto word : {1, has_nulls_ ? 1 : 0, static_cast<int>(type_), count_, 1}) {
    append(bytes, word);
  }
  bytes += elements_;
  return Param::binary(std::move(bytes));
}

std::int64_t read_integer(std::string_view bytes) {
  if (bytes.size() == sizeof(std::uint32_t)) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    return static_cast<std::int32_t>(be32toh(word));
  }
  std::uint64_t word = 0;
  if (bytes.size() != sizeof word) throw Error("the database sent a malformed integer");
  std::memcpy(&word, bytes.data(), sizeof word);
  return static_cast<std::int64_t>(be64toh(word));
}

ArrayReader::ArrayReader(std::string_view bytes)
    : rest_(bytes.substr(std::min(header_size, bytes.size()))) {}

std::optional<std::string_view> ArrayReader::next() {
  if (at_end()) return std::nullopt;
  const auto length = read_integer(rest_.substr(0, sizeof(std::int32_t)));
  rest_.remove_prefix(sizeof(std::int32_t));
  if (length < 0) return std::nullopt;
  const auto element = rest_.substr(0, static_cast<std::size_t>(length));
  rest_.remove_prefix(element.size());
  return element;
}

std::optional<std::int64_t> ArrayReader::next_integer() {
  const auto element = next();
  return element ? std::optional(read_integer(*element)) : std::nullopt;
}

std::vector<std::int64_t> read_integers(std::string_view array_bytes) {
  std::vector<std::int64_t> values;
  ArrayReader reader(array_bytes);
  while (const auto value = reader.next_integer()) values.push_back(*value);
  return values;
}

}  // namespace weir::pg
