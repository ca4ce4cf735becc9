// Brown's word classes, by the exchange algorithm (Kneser and Ney, 1993): each word in turn moves
// to the class that makes the text likeliest under a bigram model of classes. Gains are integers,
// so that every machine finds the same classes.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "dynfeat/train/text_counts.hpp"

namespace dynfeat::detail {

class WordClusters {
 public:
  WordClusters(const TextCounts& text, u32 classes) : text_(text), class_of_(text.words().size()) {
    const std::vector<TextCounts::Word>& words = text.words();
    for (u32 word = 1; word < words.size(); ++word) {
      if (words[word].count >= kLeastCount) order_.push_back(word);
    }
    std::stable_sort(order_.begin(), order_.end(),
                     [&](u32 a, u32 b) { return words[a].count > words[b].count; });
    order_.resize((std::min)(order_.size(), kMostWords));
    // Class 0 holds the edges and the words that are too rare, and takes no others.
    size_ = std::clamp(narrow(order_.size() / 8), 1U, classes) + 1;
    // The commonest words start alone, and all the others together.
    for (size_t rank = 0; rank < order_.size(); ++rank)
      class_of_[order_[rank]] = narrow((std::min)(rank + 1, size_t{size_} - 1));
    for (u64 count = 0; count < kTabulated; ++count) tabulated_.push_back(n_log_n(count));
    for (Side& side : sides_) {
      side.neighbours.resize(words.size());
      side.pairs.resize(size_t{size_} * size_);
      side.totals.resize(size_);
      side.mine.resize(size_);
    }
    for (const auto& [key, count] : text.pairs()) {
      const std::array<u32, 2> pair{static_cast<u32>(key >> 32), static_cast<u32>(key)};
      for (size_t i = 0; i < 2; ++i) {
        if (class_of_[pair[i]] != 0) sides_[i].neighbours[pair[i]].emplace_back(pair[1 - i], count);
        cell(i, class_of_[pair[1 - i]], class_of_[pair[i]]) += count;
        sides_[i].totals[class_of_[pair[i]]] += count;
      }
    }
  }

  // One pass over the commonest words. Returns the share of them that moved.
  double improve(size_t words) {
    words = (std::min)(words, order_.size());
    size_t moved = 0;
    for (size_t rank = 0; rank < words; ++rank) moved += move(order_[rank]) ? 1U : 0U;
    return static_cast<double>(moved) / static_cast<double>((std::max)(words, size_t{1}));
  }

  [[nodiscard]] Section table() const {
    WordTable::Entries entries;
    for (const u32 word : order_)
      entries.emplace_back(text_.names()[word], concat(class_of_[word]));
    return WordTable::write(entries, false);
  }

  [[nodiscard]] u32 class_of(std::string_view word) const {
    return class_of_[text_.names().find(word)];
  }

 private:
  using Count = std::int64_t;
  static constexpr u64 kLeastCount = 3, kTabulated = 1 << 15;
  static constexpr size_t kMostWords = 150'000;

  // Side 0 is a word as the left of a pair, and side 1 as the right.
  struct Side {
    std::vector<std::vector<std::pair<u32, u32>>> neighbours;  // by word: the other, and how often
    std::vector<Count> pairs;                                  // by the other's class, then its own
    std::vector<Count> totals;
    // Of the word that is moving.
    std::vector<Count> mine;  // by the other's class
    std::vector<u32> classes;
    Count total = 0;
  };

  // In 256ths of a bit, by a series of plain arithmetic: the library's would differ between
  // machines.
  static Count n_log_n(u64 count) {
    if (count == 0) return 0;
    const auto whole = static_cast<int>(std::bit_width(count)) - 1;
    const double fraction = static_cast<double>(count) / static_cast<double>(u64{1} << whole);
    const double z = (fraction - 1) / (fraction + 1);
    double series = 0;
    for (int power = 19; power > 0; power -= 2) series = series * z * z + 1.0 / power;
    return static_cast<Count>(256 * static_cast<double>(count) *
                              (whole + 2.8853900817779268 * z * series));
  }

  [[nodiscard]] DYNFEAT_INLINE Count gain(Count before, Count added) const {
    const auto at = [this](Count count) {
      const auto n = static_cast<u64>(count);
      return n < kTabulated ? tabulated_[n] : n_log_n(n);
    };
    return at(before + added) - at(before);
  }

  Count& cell(size_t side, u32 other, u32 own) {
    return sides_[side].pairs[size_t{other} * size_ + own];
  }

  // Adds the word's pairs to a class, or with a sign of -1 takes them out.
  void shift(u32 to, Count with_itself, Count sign) {
    for (size_t i = 0; i < 2; ++i) {
      for (const u32 other : sides_[i].classes) {
        cell(i, other, to) += sign * sides_[i].mine[other];
        cell(1 - i, to, other) += sign * sides_[i].mine[other];
      }
      cell(i, to, to) += sign * with_itself;
      sides_[i].totals[to] += sign * sides_[i].total;
    }
  }

  // Returns how often the word follows itself.
  Count gather(u32 word) {
    Count with_itself = 0;
    for (Side& side : sides_) {
      for (const u32 other : side.classes) side.mine[other] = 0;
      side.classes.clear();
      side.total = 0;
      for (const auto& [other, count] : side.neighbours[word]) {
        side.total += count;
        if (other == word) {
          with_itself = count;
          continue;
        }
        if (side.mine[class_of_[other]] == 0) side.classes.push_back(class_of_[other]);
        side.mine[class_of_[other]] += count;
      }
    }
    return with_itself;
  }

  bool move(u32 word) {
    const Count with_itself = gather(word);
    const u32 from = class_of_[word];
    shift(from, with_itself, -1);
    gains_.assign(size_, 0);
    for (size_t i = 0; i < 2; ++i) {
      const Side& side = sides_[i];
      for (const u32 other : side.classes) {
        const Count* row = &cell(i, other, 0);
        for (u32 to = 1; to < size_; ++to) gains_[to] += gain(row[to], side.mine[other]);
      }
    }
    u32 best = from;
    for (u32 to = 1; to < size_; ++to) {
      // Pairs within the class share one cell, which the loop above counted twice and apart.
      const Count same = cell(0, to, to), left = sides_[0].mine[to], right = sides_[1].mine[to];
      gains_[to] += gain(same, left + right + with_itself) - gain(same, left) - gain(same, right);
      for (const Side& side : sides_) gains_[to] -= gain(side.totals[to], side.total);
    }
    for (u32 to = 1; to < size_; ++to) best = gains_[to] > gains_[best] ? to : best;
    shift(class_of_[word] = best, with_itself, 1);
    return best != from;
  }

  const TextCounts& text_;
  u32 size_;
  std::vector<u32> class_of_, order_;
  std::array<Side, 2> sides_;
  std::vector<Count> tabulated_, gains_;
};

}  // namespace dynfeat::detail
