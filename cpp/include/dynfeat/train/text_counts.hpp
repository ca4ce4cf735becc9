// What unlabelled text says about words: how they are written, and which stand side by side.
#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "dynfeat/features/word_table.hpp"
#include "dynfeat/text/passages.hpp"
#include "dynfeat/text/units.hpp"
#include "dynfeat/train/vocabulary.hpp"

namespace dynfeat::detail {

// There is no tokeniser yet, so a word is the longest run of units that the labelled data has as a
// word, or else one unit. Words are in lower case, and number 0 is the edge of a passage.
class TextCounts {
 public:
  struct Word {
    u64 count = 0;
    u64 stopped = 0;     // times that a full stop touches it
    u64 continued = 0;   // of those, times that a new sentence is unlikely to follow
    u64 inside = 0;      // times that it follows a lower-case word
    u64 capital = 0;     // of those, times that it has a capital
    u64 after_stop = 0;  // times that it has a capital after a full stop
  };

  explicit TextCounts(const Vocabulary& known) : words_(1) {
    for (u32 number = 1; number < known.size(); ++number) {
      spelling_.read(known[number]);
      const std::string_view word = spelling_.lower();
      units_.clear();
      UnitSplitter::split(word, 0, units_);
      if (units_.size() < 2 || units_.size() > kLongestRun) continue;
      runs_.insert(hash_text(word));
      for (const Unit& unit : units_)
        beginnings_.insert(hash_text(word.substr(0, unit.place.end())));
    }
  }

  void add(std::string_view text) {
    while (!text.empty()) {
      const Passage passage = next_passage(text, 2);
      add_passage(text.substr(passage.start, passage.end - passage.start));
      text.remove_prefix(passage.end);
    }
  }

  [[nodiscard]] const Vocabulary& names() const { return names_; }
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }
  [[nodiscard]] const std::unordered_map<u64, u32>& pairs() const { return pairs_; }
  // The words as they were typed, and how often.
  [[nodiscard]] const Vocabulary& forms() const { return forms_; }
  [[nodiscard]] const std::vector<u64>& form_counts() const { return form_counts_; }

  // Whether it nearly always has a full stop, and whether sentences go on after that.
  [[nodiscard]] Section abbreviation_table() const {
    return table([](const Word& word) {
      // "min" and "para" are words too, but their stops seldom end a sentence.
      if (word.stopped < 2 || word.stopped * 2 < word.count)
        return std::string(word.continued >= 3 && word.continued * 3 > word.stopped ? "c" : "");
      return concat(share(word.stopped, word.count), word.continued * 20 > word.stopped ? "c" : "",
                    word.count >= 8 ? "+" : "");
    });
  }

  // How often it has a capital inside a sentence, and how often it starts one.
  [[nodiscard]] Section casing_table() const {
    return table([](const Word& word) {
      if (word.inside < 2) return std::string();
      return concat(share(word.capital, word.inside), word.after_stop * 8 > word.count ? "s" : "");
    });
  }

  // A string that is seen at all is a real word, more surely so the more often.
  [[nodiscard]] Section frequency_table() const {
    return table([](const Word& word) {
      return word.count < 2
                 ? std::string()
                 : concat((std::min)(static_cast<int>(std::bit_width(word.count)) / 2, 6));
    });
  }

 private:
  static constexpr size_t kLongestRun = 8, kLongestWord = 64;
  // These bound the memory. Past them, new words are not counted, and rare pairs are forgotten.
  static constexpr size_t kMostWords = 2'000'000, kMostPairs = 12'000'000;

  static int share(u64 part, u64 whole) {
    const u64 percent = 100 * part / whole;
    return percent < 3 ? 0 : percent < 25 ? 1 : percent < 60 ? 2 : percent < 90 ? 3 : 4;
  }

  template <class Value>
  [[nodiscard]] Section table(const Value& value_of) const {
    WordTable::Entries entries;
    for (u32 number = 1; number < words_.size(); ++number) {
      if (std::string value = value_of(words_[number]); !value.empty())
        entries.emplace_back(names_[number], std::move(value));
    }
    return WordTable::write(entries, false);
  }

  static u32 number_in(Vocabulary& vocabulary, std::string_view word) {
    if (word.size() > kLongestWord) return 0;
    return vocabulary.size() < kMostWords ? vocabulary.add(word) : vocabulary.find(word);
  }

  std::string_view typed(std::string_view text, size_t first, size_t last) const {
    return text.substr(units_[first].place.start,
                       units_[last].place.end() - units_[first].place.start);
  }

  // The last unit of the word that starts here.
  size_t word_end(std::string_view text, size_t first) {
    size_t end = first;
    for (size_t last = first; last < units_.size(); ++last) {
      spelling_.read(typed(text, first, last));
      const u64 key = hash_text(spelling_.lower());
      if (!beginnings_.contains(key)) break;
      // "no." is a word in some sentence, but mostly that stop ends one.
      if (runs_.contains(key) && units_[last].kind != UnitKind::terminal) end = last;
    }
    return end;
  }

  void add_passage(std::string_view text) {
    units_.clear();
    UnitSplitter::split(text, 0, units_);
    u32 previous = 0;
    for (size_t first = 0, last = 0; first < units_.size(); first = last + 1) {
      last = word_end(text, first);
      const std::string_view form = typed(text, first, last);
      spelling_.read(form);
      const u32 number = number_in(names_, spelling_.lower()),
                typed_number = number_in(forms_, form);
      grow(words_, names_.size());
      grow(form_counts_, forms_.size());
      ++form_counts_[typed_number];
      count(words_[number], text, first, last);
      add_pair(std::exchange(previous, number), number);
    }
    if (previous != 0) add_pair(previous, 0);
  }

  void count(Word& word, std::string_view text, size_t first, size_t last) const {
    const auto is = [&](size_t i, std::string_view mark) {
      return i < units_.size() && typed(text, i, i) == mark;
    };
    const auto is_lower = [&](size_t i) {
      return i < units_.size() && units_[i].kind == UnitKind::lower;
    };
    const auto is_digit = [&](size_t i) {
      return i < units_.size() && units_[i].kind == UnitKind::digit;
    };
    const u64 capital = units_[first].kind == UnitKind::upper ? 1 : 0;
    ++word.count;
    if (is(last + 1, ".") && units_[last + 1].place.start == units_[last].place.end()) {
      ++word.stopped;
      word.continued += is_lower(last + 2) || is_digit(last + 2) || is(last + 2, ",") ? 1U : 0U;
    }
    if (is_lower(first - 1) || is(first - 1, ",")) {
      ++word.inside;
      word.capital += capital;
    }
    if (is(first - 1, ".")) word.after_stop += capital;
  }

  void add_pair(u32 left, u32 right) {
    for (u32 least = 2; pairs_.size() >= kMostPairs; ++least)
      std::erase_if(pairs_, [least](const auto& pair) { return pair.second < least * least; });
    u32& count = pairs_[u64{left} << 32 | right];
    count += count < ~0U ? 1 : 0;
  }

  std::unordered_set<u64> runs_, beginnings_;
  Vocabulary names_, forms_;
  std::vector<Word> words_;
  std::vector<u64> form_counts_;
  std::unordered_map<u64, u32> pairs_;
  std::vector<Unit> units_;
  Spelling spelling_;
};

}  // namespace dynfeat::detail
