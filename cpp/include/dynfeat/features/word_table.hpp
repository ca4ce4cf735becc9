#pragma once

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
  struct Row {
    u32 print;
    u32 value;
  };

  explicit WordTable(ByteReader in) {
    in.version_up_to(1);
    cased_ = in.read<u32>() != 0;
    table_ = PerfectTable(in, sizeof(Row));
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
    TableWriter(keys).write(out, sizeof(Row), [&](size_t i, char* to) {
      const Row row{static_cast<u32>(keys[i]), values[i]};
      std::memcpy(to, &row, sizeof row);
    });
    return std::move(out).section();
  }

  // Zero for a word that is not listed. `word` must be padded.
  [[nodiscard]] u32 find(std::string_view word) const { return find_key(hash_padded(word)); }

  [[nodiscard]] u32 find_key(u64 key) const {
    static constexpr char kNoRow[sizeof(Row)]{};
    const auto row = load<Row>(table_.candidate(key, kNoRow));
    return row.print == static_cast<u32>(key) ? row.value : 0;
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
  bool cased_;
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
