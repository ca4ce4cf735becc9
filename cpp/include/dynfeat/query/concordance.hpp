// A match as one line: its first node in a fixed column, with as much of its sentence as fits.
#pragma once

#include "dynfeat/io/sentence_names.hpp"

namespace dynfeat::detail {

class Concordance {
 public:
  // The width is in a terminal's columns.
  Concordance(size_t width, bool has_colour) : width_(width), has_colour_(has_colour) {}

  void start(SentenceNames& names) {
    const Columns& doc = names.doc();
    text_.clear();
    words_.clear();
    for (u32 word = names.words().start; word < names.words().end(); ++word) {
      words_.push_back(shown(doc.view(doc.forms[word])));
      words_.back().is_spaced =
          word > names.words().start && doc.own_place(word - 1).end() != doc.own_place(word).start;
    }
    const std::string_view id = names.comment("sent_id");
    is_id_cut_ = count_code_points(id) > id_width();
    id_ = shown(last_points(id, id_width() - (is_id_cut_ ? 1 : 0)));
  }

  // A marked word is always shown, even if the line must grow.
  void write(std::span<const u32> match, std::span<const std::string> names, PaddedText& out) {
    states_.assign(words_.size(), {});
    size_t pivot = words_.size();
    for (size_t node = 0; node < match.size(); ++node) {
      if (match[node] == 0) continue;
      State& state = states_[match[node] - 1];
      state.mark_width += count_code_points(names[node]) + (state.is_shown ? 1 : 3);
      state.is_shown = true;
      if (pivot == words_.size()) pivot = match[node] - 1;
    }
    pivot %= words_.size();
    const size_t left = (width_ - id_width() - 1) * 2 / 5;
    const size_t used = choose(pivot - 1, ~size_t{0}, left) + (words_[pivot].is_spaced ? 1 : 0);
    choose(pivot, 1, width_ - id_width() - left - 2);
    out.append(is_id_cut_ ? kGap : "");
    out.append(text_.view().substr(id_.text.start, id_.text.size));
    for (size_t column = id_.width + (is_id_cut_ ? 1 : 0) + used; column <= id_width() + left + 1;
         ++column)
      out.append(' ');
    for (size_t i = 0; i < words_.size(); ++i) {
      if (!states_[i].is_shown && i > 0 && !states_[i - 1].is_shown) continue;
      if (words_[i].is_spaced) out.append(' ');
      states_[i].is_shown ? write_word(narrow(i), match, names, out) : out.append(kGap);
    }
    out.append('\n');
  }

 private:
  static constexpr std::string_view kGap = "\u2026";

  struct Shown {
    Span text;
    size_t width = 0;
    bool is_spaced = false;
  };
  struct State {
    size_t mark_width = 0;
    bool is_shown = false;
  };

  [[nodiscard]] size_t id_width() const { return width_ / 8; }

  static size_t width_of(char32_t point) {
    constexpr auto kWide = std::to_array<std::pair<char32_t, char32_t>>({{0x1100, 0x115F},
                                                                         {0x2E80, 0xA4CF},
                                                                         {0xAC00, 0xD7A3},
                                                                         {0xF900, 0xFAFF},
                                                                         {0xFE30, 0xFE6F},
                                                                         {0xFF00, 0xFF60},
                                                                         {0x1F300, 0x3FFFD}});
    const CharProperties own(point);
    if (own.breaks() == GraphemeBreak::extend || own.kind() == CharKind::ignorable) return 0;
    const auto holds = [point](auto range) {
      return range.first <= point && point <= range.second;
    };
    return std::ranges::any_of(kWide, holds) ? 2 : 1;
  }

  // Control codes must not reach a terminal, nor must marks that turn the line round.
  Shown shown(std::string_view text) {
    Shown word{{narrow(text_.size()), 0}};
    for (size_t at = 0; at < text.size(); at += decode(text, at).bytes) {
      char32_t point = decode(text, at).point;
      const bool is_plain = point >= ' ' && point <= '~';
      if (!is_plain && CharProperties(point).breaks() == GraphemeBreak::control)
        point = kReplacement;
      encode(point, text_);
      word.width += is_plain ? 1 : width_of(point);
    }
    word.text.size = narrow(text_.size()) - word.text.start;
    return word;
  }

  // Shows words from `first` outwards while they fit. Returns the columns of that side.
  size_t choose(size_t first, size_t step, size_t room) {
    const auto width = [this](size_t i) {
      return words_[i].width + states_[i].mark_width + (words_[i].is_spaced ? 1 : 0);
    };
    size_t used = 2;  // each marked word, and the end, may have a gap before it
    for (size_t i = first; i < words_.size(); i += step)
      used += states_[i].is_shown ? width(i) + 2 : 0;
    for (size_t i = first; i < words_.size(); i += step) {
      used = states_[i].is_shown ? used - 2 : used + width(i);
      if (used > room && !states_[i].is_shown) break;
      states_[i].is_shown = true;
    }
    used = 0;
    for (size_t i = first; i < words_.size(); i += step) {
      const bool starts_gap = i == 0 || states_[i - 1].is_shown;
      used += states_[i].is_shown ? width(i) : starts_gap ? (words_[i].is_spaced ? 2 : 1) : 0;
    }
    return used;
  }

  void write_word(u32 word, std::span<const u32> match, std::span<const std::string> names,
                  PaddedText& out) const {
    const bool is_marked = states_[word].mark_width > 0;
    if (is_marked) out.append(has_colour_ ? "\x1B[1;34m[" : "[");
    for (size_t node = 0; is_marked && node < match.size(); ++node) {
      if (match[node] != word + 1) continue;
      out.append(names[node]);
      out.append(':');
    }
    out.append(text_.view().substr(words_[word].text.start, words_[word].text.size));
    if (is_marked) out.append(has_colour_ ? "]\x1B[0m" : "]");
  }

  size_t width_;
  bool has_colour_, is_id_cut_ = false;
  PaddedText text_;
  Shown id_;
  std::vector<Shown> words_;
  std::vector<State> states_;
};

}  // namespace dynfeat::detail
