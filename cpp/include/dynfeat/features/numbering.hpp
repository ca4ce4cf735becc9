// Numbers an attribute's values from 1, the commonest first, so that they can index rows.
#pragma once

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/table_writer.hpp"

namespace dynfeat::detail {

class Numbering {
 public:
  static constexpr u16 kUnknown = 0xFFFF;

  explicit Numbering(ByteReader& in)
      : size_(in.between(0, kUnknown - 1, "too many values")), table_(in, sizeof(Row)) {}

  static void write(ByteWriter& out, const std::vector<u32>& values) {
    std::vector<u64> keys(values.size());
    std::ranges::transform(values, keys.begin(), key);
    out.write(narrow(values.size()));
    TableWriter(keys).write(out, sizeof(Row), [&](size_t i, char* to) {
      const Row row{values[i], narrow(i + 1)};
      std::memcpy(to, &row, sizeof row);
    });
  }

  [[nodiscard]] u32 size() const { return size_; }

  [[nodiscard]] u16 operator[](u32 value) const {
    const auto row = load<Row>(table_.row(table_.slot(key(value))));
    return row.value == value && row.number != 0 ? static_cast<u16>(row.number) : kUnknown;
  }

  // The two reads of a lookup, to be asked of many tables before any is waited for.
  void prefetch_bucket(u32 value) const { prefetch(table_.bucket(key(value))); }
  void prefetch_row(u32 value) const { prefetch(table_.row(table_.slot(key(value)))); }

  // In the order of their numbers.
  [[nodiscard]] std::vector<u32> values() const {
    std::vector<u32> found(size_);
    for (u32 slot = 0; slot < table_.slots(); ++slot) {
      const auto row = load<Row>(table_.row(slot));
      if (row.number - 1 < size_) found[row.number - 1] = row.value;
    }
    return found;
  }

 private:
  struct Row {
    u32 value, number;
  };

  static u64 key(u32 value) { return (value + u64{1}) * kOddC; }

  u32 size_;
  PerfectTable table_;
};

}  // namespace dynfeat::detail
