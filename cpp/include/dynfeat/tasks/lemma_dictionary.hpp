#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/base/table_writer.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

// Lemmas by form and UPOS, which take the place of a script's. The form's case does not matter.
class LemmaDictionary {
 public:
  using Entry = std::array<std::string, 3>;  // form, UPOS and lemma, none with a tab or line break

  explicit LemmaDictionary(ByteReader in) {
    in.version_up_to(1);
    lines_ = in.text();
    in.require(find_invalid_utf8(lines_) == std::string_view::npos, "text that is not UTF-8");
    table_ = PerfectTable(in, sizeof(Row));
  }

  // Of entries with the same form and UPOS, the first counts.
  static Section write(const std::vector<Entry>& entries) {
    std::unordered_set<u64> seen;
    std::vector<u64> keys;
    std::vector<Row> rows;
    std::string lines;
    Spelling spelling;
    for (const auto& [form, upos, lemma] : entries) {
      spelling.read(form);
      const u64 key = key_of(text_value(spelling.lower()), text_value(upos));
      if (!seen.insert(key).second) continue;
      keys.push_back(key);
      rows.push_back({static_cast<u32>(key), narrow(lines.size())});
      lines += concat(plain(spelling), "\t", upos, "\t", lemma, "\n");
    }
    ByteWriter out;
    out.text(lines);
    TableWriter(keys).write(out, sizeof(Row),
                            [&](size_t i, char* to) { std::memcpy(to, &rows[i], sizeof(Row)); });
    return std::move(out).section();
  }

  [[nodiscard]] std::vector<Entry> entries() const {
    std::vector<Entry> found;
    for (std::string_view rest = lines_; !rest.empty();) {
      std::string_view line = take_until(rest, '\n');
      for (std::string& field : found.emplace_back()) field = take_until(line, '\t');
    }
    return found;
  }

  // By the values of the attributes `word` and `upos`. Empty for a word that is not listed.
  [[nodiscard]] std::string_view find(u32 word, u32 upos, std::string_view form,
                                      Spelling& spelling) const {
    const u64 key = key_of(word, upos);
    const char* candidate = table_.candidate(key, nullptr);
    if (candidate == nullptr) return {};
    const auto row = load<Row>(candidate);
    if (row.print != static_cast<u32>(key) || row.line >= lines_.size()) return {};
    std::string_view rest = lines_.substr(row.line);
    std::string_view line = take_until(rest, '\n');
    // `word` is only a hash, and takes all digits for the same.
    spelling.read(form);
    if (take_until(line, '\t') != plain(spelling)) return {};
    take_until(line, '\t');
    return line;
  }

 private:
  struct Row {
    u32 print;
    u32 line;  // where it starts
  };

  static u64 key_of(u32 word, u32 upos) { return scramble(u64{word} << 32 | upos); }
  static std::string plain(const Spelling& word) {
    return to_utf8(lowered(code_points(word.clean())));
  }

  std::string_view lines_;
  PerfectTable table_;
};

}  // namespace dynfeat::detail
