#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "dynfeat/base/table_writer.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

// Knowledge about words, such as their tags in training, a cluster or a gazetteer's class.
class WordTable {
 public:
  explicit WordTable(ByteReader in) {
    const u32 version = in.version_up_to(2);
    cased_ = in.read<u32>() != 0;
    if (version == 2) {
      last_value_ = in.between(1, kMostValues, "an impossible number of values") - 1;
      values_ = in.bytes((u64{last_value_} + 1) * sizeof(u32)).data();
    }
    table_ = PerfectTable(in, version == 2 ? sizeof(ShortRow) : sizeof(Row));
  }

  // From words, spelled as Spelling::cased or Spelling::lower gives them, and their values. Of
  // equal words, the first counts.
  using Entries = std::vector<std::pair<std::string, std::string>>;
  static Section write(const Entries& entries, bool cased) {
    std::unordered_set<u64> seen;
    std::vector<u64> keys;
    std::vector<u32> values;
    for (const auto& [word, value] : entries) {
      if (!seen.insert(hash_text(word)).second) continue;
      keys.push_back(hash_text(word));
      values.push_back(text_value(value));
    }
    return write_keyed(keys, values, cased);
  }

  static Section write_keyed(const std::vector<u64>& keys, const std::vector<u32>& values,
                             bool cased) {
    ByteWriter out;
    out.write(u32{cased ? 1U : 0U});
    std::map<u32, u16> numbers{{0, 0}};
    for (const u32 value : values) numbers.emplace(value, 0);
    if (numbers.size() > kMostValues) {
      write_rows(out, keys, [&](size_t i) { return Row{static_cast<u32>(keys[i]), values[i]}; });
      return std::move(out).section();
    }
    out.write(narrow(numbers.size()));
    u16 next = 0;
    for (auto& [value, number] : numbers) {
      out.write(value);
      number = next++;
    }
    write_rows(out, keys,
               [&](size_t i) { return ShortRow{short_print(keys[i]), numbers[values[i]]}; });
    return std::move(out).section(2);
  }

  // Zero for a word that is not listed. `word` must be padded.
  [[nodiscard]] u32 find(std::string_view word) const { return find_key(hash_padded(word)); }

  [[nodiscard]] u32 find_key(u64 key) const {
    static constexpr char kNoRow[sizeof(Row)]{};
    const char* const found = table_.candidate(key, kNoRow);
    if (values_ == nullptr) {
      const auto row = load<Row>(found);
      return row.print == static_cast<u32>(key) ? row.value : 0;
    }
    const auto row = load<ShortRow>(found);
    const u32 number = row.print == short_print(key) ? (std::min)(u32{row.number}, last_value_) : 0;
    return load<u32>(values_ + number * sizeof(u32));
  }

  [[nodiscard]] u32 find(const Spelling& word) const {
    if (!cased_ || word.cased() == word.lower()) return find(word.lower());
    if (const u32 exact = find(word.cased())) return exact;
    // A word known only in lower case is weaker evidence, so it gets a value of its own.
    return find(word.lower()) * 2;
  }

  // The two reads of a lookup, to be asked of many tables before any is waited for.
  void prefetch_bucket(u64 key) const { prefetch(table_.bucket(key)); }
  void prefetch_row(u64 key) const { prefetch(table_.row(table_.slot(key))); }

 private:
  // Most tables have few values, so version 2 lists them, with 0 first, and has rows half the size.
  static constexpr u32 kMostValues = 1U << 16;
  struct Row {
    u32 print, value;
  };
  struct ShortRow {
    u16 print, number;
  };

  static u16 short_print(u64 key) { return static_cast<u16>(key >> 16); }

  template <class RowOf>
  static void write_rows(ByteWriter& out, const std::vector<u64>& keys, const RowOf& row_of) {
    TableWriter(keys).write(out, sizeof row_of(0), [&](size_t i, char* to) {
      const auto row = row_of(i);
      std::memcpy(to, &row, sizeof row);
    });
  }

  bool cased_;
  const char* values_ = nullptr;
  u32 last_value_ = 0;
  PerfectTable table_;
};

using WordTables = std::map<std::string, WordTable, std::less<>>;

// The sections must outlive the result.
inline WordTables read_word_tables(const SectionViews& sections) {
  WordTables tables;
  for (const auto& [name, section] : sections) {
    if (name.starts_with("table.")) tables.emplace(name.substr(6), WordTable({section, name}));
  }
  return tables;
}

}  // namespace dynfeat::detail
