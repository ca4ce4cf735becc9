#pragma once

#include <functional>
#include <map>
#include <string>

#include "dynfeat/base/perfect_table.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

// Knowledge about words, such as their tags in training, a cluster or a gazetteer's class.
class WordTable {
 public:
  struct Row {
    u32 print;
    u32 value;
  };

  explicit WordTable(ByteReader in) : cased_(in.read<u32>() != 0), table_(in, sizeof(Row)) {}

  // Zero for a word that is not listed. `word` must be padded.
  [[nodiscard]] u32 find(std::string_view word) const {
    const u64 key = hash_padded(word);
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

}  // namespace dynfeat::detail
