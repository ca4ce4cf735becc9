// Tells the line breaks that a writer chose, as after a heading, from those of wrapped prose, which
// are only spaces. These rules are part of the model format, since a tokeniser learns from them.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "dynfeat/text/units.hpp"

namespace dynfeat::detail {

class LineBreaks {
 public:
  // Sets `ends_line` among a passage's units, whose places count from `base`.
  void mark(std::string_view text, u32 base, std::span<Unit> units) {
    find(text, base, units);
    // The lines that go on in small letters show where this passage wraps.
    size_t sum = 0, count = 0;
    for (const Break& found : breaks_) {
      sum += found.goes_on ? found.reach : 0;
      count += found.goes_on ? 1 : 0;
    }
    const size_t width = count == 0 ? kUsualWidth : (std::max)(sum / count, kNarrowest);
    for (const Break& found : breaks_) {
      const bool is_full = 5 * found.reach >= 4 * width && found.reach <= kWidest;
      found.last->ends_line = found.before_item || !(found.goes_on || is_full);
    }
  }

 private:
  static constexpr size_t kNarrowest = 24, kUsualWidth = 72, kWidest = 160;

  struct Break {
    Unit* last;
    size_t reach;  // the line's characters, were the next word on it
    bool before_item, goes_on;
  };

  void find(std::string_view text, u32 base, std::span<Unit> units) {
    breaks_.clear();
    const char line_end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
    for (size_t start = 0, end = 0; (end = text.find(line_end, start)) < text.size();
         start = end + 1) {
      const auto next = std::ranges::upper_bound(units, base + end, {},
                                                 [](const Unit& unit) { return unit.place.start; });
      if (next == units.begin() || next == units.end()) continue;
      std::string_view word = text.substr(next->place.start - base, kNarrowest);
      word = word.substr(0, word.find_first_of(" \t\r\n"));
      const bool is_item = starts_an_item(word);
      const bool is_small = next->kind == UnitKind::lower || next->kind == UnitKind::unspaced;
      breaks_.push_back({&next[-1],
                         count_code_points(text.substr(start, end - start)) + 1 + word.size(),
                         is_item, is_small && !is_item});
    }
  }

  // A bullet, or such as "2." or "(b)".
  static bool starts_an_item(std::string_view word) {
    if (word == "-" || word == "*" || word == "\xE2\x80\xA2") return true;
    if (word.starts_with('(')) word.remove_prefix(1);
    if (!word.ends_with('.') && !word.ends_with(')')) return false;
    return word.size() == 2 || (word.size() == 3 && word.find_first_not_of("0123456789iv") == 2);
  }

  std::vector<Break> breaks_;
};

}  // namespace dynfeat::detail
