// Joins the words that typesetting has broken at the end of a line: "ap-" and "proved", or any two
// letters of a script without spaces.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "dynfeat/features/word_table.hpp"
#include "dynfeat/text/passages.hpp"

namespace dynfeat::detail {

// The tokeniser reads a copy of such a passage, without the hyphens and their line breaks. Forms
// stay in the copy, and places are moved back to what was typed.
class Dehyphenator {
 public:
  void clear() { copies_.clear(); }

  // Returns the passage itself if no word in it is broken. The document's buffer may move.
  Span joined(Columns& doc, Span passage, const WordTables& tables) {
    const std::string_view text = doc.view(passage);
    const char line_end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
    const u32 start = narrow(doc.buffer.size());
    size_t copied = 0;
    bool after_hyphen = false;
    const auto copy_up_to = [&](size_t end) {
      const size_t before = copy_.size();
      copies_.push_back({start + narrow(before), passage.start + narrow(copied)});
      copy_.append(text.substr(copied, end - copied));
      // The line now ends after the word, so that it keeps its length.
      if (const size_t gap = copy_.find_first_of(" \r\n", before);
          after_hyphen && gap < copy_.size())
        copy_[gap] = line_end;
    };
    copy_.clear();
    for (size_t at = text.find(line_end); at < text.size(); at = text.find(line_end, at + 1)) {
      const std::string_view line = text.substr(0, text.find_last_not_of(" \t\r", at - 1) + 1);
      const std::string_view hyphen = last_points(line, 1);
      const bool has_hyphen = hyphen == "-" || hyphen == kHyphen || hyphen == kSoftHyphen;
      if (!has_hyphen && !is_unspaced(hyphen)) continue;
      const size_t cut = line.size() - (has_hyphen ? hyphen.size() : 0);
      const size_t next = skip_blank(text, at);
      if (has_hyphen ? !breaks_a_word(text.substr(0, cut), hyphen, text.substr(next), tables)
                     : !wraps(line, text.substr(next), line_end))
        continue;
      copy_up_to(cut);
      after_hyphen = has_hyphen;
      copied = at = next;
    }
    if (copied == 0) return passage;
    copy_up_to(text.size());
    return doc.store(copy_);
  }

  void restore_places(Columns& doc, size_t first_word) const {
    const auto typed = [this](u32 byte) {
      const Copy& copy = *(std::ranges::upper_bound(copies_, byte, {}, &Copy::start) - 1);
      return copy.source + byte - copy.start;
    };
    for (size_t word = first_word; !copies_.empty() && word < doc.places.size(); ++word) {
      Span& place = doc.places[word];
      if (place.start >= doc.text.end())
        place = {typed(place.start), typed(place.end() - 1) + 1 - typed(place.start)};
    }
  }

 private:
  struct Copy {
    u32 start, source;  // of a stretch with no hyphen left out
  };
  static constexpr std::string_view kHyphen = "\xE2\x80\x90", kSoftHyphen = "\xC2\xAD";
  static constexpr size_t kLongestPart = 64;

  static bool is_letter(std::string_view text) {
    const CharProperties first(text.empty() ? 0 : decode(text, 0).point);
    return (first.letter() && !first.unspaced()) || first.kind() == CharKind::mark;
  }
  static bool is_capital(std::string_view text) {
    return CharProperties(decode(text, 0).point).kind() == CharKind::upper;
  }

  static bool is_unspaced(std::string_view text) {
    return !text.empty() && CharProperties(decode(text, 0).point).unspaced();
  }

  // A line that is much shorter than the next is a heading.
  static bool wraps(std::string_view before, std::string_view after, char line_end) {
    const size_t size = before.size() - (before.rfind(line_end) + 1);
    return is_unspaced(after) && 3 * size >= 2 * after.substr(0, after.find(line_end)).size();
  }

  // A hyphen is the word's own where it stands between two words that make no third.
  bool breaks_a_word(std::string_view before, std::string_view hyphen, std::string_view after,
                     const WordTables& tables) {
    size_t start = before.size(), end = 0;
    for (std::string_view last; before.size() - start < kLongestPart &&
                                is_letter(last = last_points(before.substr(0, start), 1));)
      start -= last.size();
    while (end < kLongestPart && is_letter(after.substr(end))) end += decode(after, end).bytes;
    const std::string_view left = before.substr(start), right = after.substr(0, end);
    if (left.empty() || right.empty()) return false;
    if (hyphen == kSoftHyphen) return true;
    const bool in_address =
        start > 0 && std::string_view("/.@_=").find(before[start - 1]) != std::string_view::npos;
    const bool capitals = is_capital(last_points(left, 1));
    // No typesetter leaves a single letter.
    const bool single = count_code_points(left) < 2 || count_code_points(right) < 2;
    if (in_address || single || capitals != is_capital(right)) return false;
    if (!tables.contains("frequency") && !tables.contains("class")) return false;
    const u32 parts = (std::min)(commonness(left, tables), commonness(right, tables));
    const u32 whole = commonness(word_.assign(left).append(right), tables);
    // A large text has a few of "longterm", and thousands of "long" and of "term".
    return parts <= 1 || (whole > 0 && whole + 4 >= parts);
  }

  // From 0, for a word that the model does not know, to 6. Each step is four times as common.
  u32 commonness(std::string_view word, const WordTables& tables) {
    spelling_.read(word);
    const auto frequency = tables.find("frequency");
    if (frequency == tables.end()) return tables.find("class")->second.find(spelling_) != 0 ? 4 : 0;
    const u32 value = frequency->second.find(spelling_.lower());
    u32 level = 6;
    while (level > 0 && value != text_value(concat(level))) --level;
    return level;
  }

  std::vector<Copy> copies_;
  std::string copy_, word_;
  Spelling spelling_;
};

}  // namespace dynfeat::detail
