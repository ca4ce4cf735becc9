// Some sentences as templates see them: a record of 16-bit cells for each word, with blank records
// between sentences. Any attribute of any neighbour is then one load at a fixed offset.
#pragma once

#include <string_view>
#include <vector>

#include "dynfeat/features/word_cache.hpp"
#include "dynfeat/text/columns.hpp"

namespace dynfeat::detail {

class Records {
 public:
  // Templates read up to `reach` words away.
  void start(u32 cells_a_record, u32 reach) {
    cells_a_record_ = cells_a_record;
    reach_ = reach;
    size_ = 0;
    sentences_.clear();
    add_blanks(2 * reach + 1);
  }

  // Returns the first word's position. The caller then sets each word's form.
  u32 add_sentence(u32 words) {
    const u32 first = size_;
    if ((u64{size_} + words + reach_) * cells_a_record_ >= u64{1} << 31) {
      fail("a sentence of ", words, " words is too long; the limit is about ",
           (1U << 31) / cells_a_record_);
    }
    sentences_.push_back({first, words});
    size_ += words;
    add_blanks(reach_);
    return first;
  }

  [[nodiscard]] u32 size() const { return size_; }
  [[nodiscard]] size_t cells_a_record() const { return cells_a_record_; }
  [[nodiscard]] const std::vector<Span>& sentences() const { return sentences_; }
  [[nodiscard]] DYNFEAT_INLINE u16* operator[](u32 position) {
    return cells_.data() + position * cells_a_record_;
  }
  // A blank that has blanks on both sides: "no such word".
  [[nodiscard]] u32 nobody() const { return reach_; }

  // The number of the sentence at a position; that of all for a blank.
  [[nodiscard]] size_t sentence_at(u32 position) const {
    const auto found = std::ranges::upper_bound(sentences_, position, {}, &Span::end);
    const bool inside = found != sentences_.end() && found->start <= position;
    return inside ? static_cast<size_t>(found - sentences_.begin()) : sentences_.size();
  }

  // By position.
  std::vector<std::string_view> forms;  // each lies in a PaddedText
  std::vector<u64> hashes;              // of the forms, once they are described
  std::vector<u32> labels;              // a decoder's results

  // The featurizer's scratch.
  std::vector<const char*> entries;
  std::vector<u32> unlisted;
  WordCache words, tags{1024};

 private:
  void add_blanks(u32 count) {
    const u32 first = std::exchange(size_, size_ + count);
    if (forms.size() < size_ || cells_.size() < (size_ + 1) * cells_a_record_) {
      const size_t room = size_t{size_} + size_ / 4 + 1;
      grow(cells_, room * cells_a_record_);
      const auto grow_all = [room](auto&... vectors) { (grow(vectors, room), ...); };
      grow_all(forms, hashes, labels, entries);
    }
    std::fill_n((*this)[first], count * cells_a_record_, u16{0});
  }

  AlignedVector<u16> cells_;
  std::vector<Span> sentences_;
  size_t cells_a_record_ = 0;
  u32 reach_ = 0, size_ = 0;
};

}  // namespace dynfeat::detail
