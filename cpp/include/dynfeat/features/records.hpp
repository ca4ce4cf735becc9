#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "dynfeat/features/recent_words.hpp"
#include "dynfeat/text/columns.hpp"

namespace dynfeat::detail {

// A batch of sentences as templates see it: one record of 32-bit cells for each word, with blank
// records between sentences. Any attribute of any neighbour is then one load at a fixed offset.
class Records {
 public:
  static constexpr u32 kBlank = 0x5EB1A2C4;  // every cell of a blank record
  // Cell 0 of a record is the word's slot in the lexicon, or this.
  static constexpr u32 kUnlisted = ~0U;

  void start(u32 width, u32 padding, u32 blank = kBlank) {
    blank_ = blank;
    if (width != width_) offsets_.clear();
    width_ = width;
    padding_ = padding;
    size_ = 0;
    words_ = 0;
    sentences_.clear();
    add_blanks(2 * padding + 1);
  }

  // Returns the first word's position. The caller then sets each word's form.
  u32 add_sentence(u32 words) {
    const u32 first = size_;
    if ((u64{size_} + words + padding_) * width_ >= u64{1} << 31) {
      fail("a sentence of ", words, " words is too long; the limit is about ", (1U << 31) / width_);
    }
    sentences_.push_back({first, words});
    size_ += words;
    words_ += words;
    add_blanks(padding_);
    return first;
  }

  [[nodiscard]] u32 size() const { return size_; }
  [[nodiscard]] u32 words() const { return words_; }
  [[nodiscard]] u32 width() const { return width_; }
  [[nodiscard]] const std::vector<Span>& sentences() const { return sentences_; }
  [[nodiscard]] u32* cells() { return cells_.data(); }
  [[nodiscard]] u32* operator[](u32 position) { return cells_.data() + size_t{position} * width_; }
  // The first cell of each position.
  [[nodiscard]] const u32* offsets() const { return offsets_.data(); }
  // The first cell of a blank record that has blanks on both sides: "no such word".
  [[nodiscard]] u32 nobody() const { return padding_ * width_; }

  // By position; each lies in a PaddedText.
  std::vector<std::string_view> forms;
  std::vector<u64> hashes;  // of the forms, once they are described
  // The featurizer's scratch.
  std::vector<u32> slots;
  RecentWords recent_words;

 private:
  void add_blanks(u32 count) {
    const u32 first = size_;
    size_ += count;
    if (offsets_.size() < size_) {
      const size_t room = size_t{size_} + size_ / 4;
      grow(cells_, room * width_ + 4);  // they are read sixteen bytes at a time
      grow(forms, room);
      grow(hashes, room);
      grow(slots, room);
      while (offsets_.size() < room) offsets_.push_back(narrow(offsets_.size()) * width_);
    }
    std::fill_n((*this)[first], size_t{count} * width_, blank_);
  }

  AlignedVector<u32> cells_;
  std::vector<u32> offsets_;
  std::vector<Span> sentences_;
  u32 blank_ = kBlank, width_ = 0, padding_ = 0, size_ = 0, words_ = 0;
};

}  // namespace dynfeat::detail
