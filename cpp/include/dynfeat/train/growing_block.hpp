#pragma once

#include <vector>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/memory.hpp"

namespace dynfeat::detail {

// One template's rows during training. A feature gets a row only once its gradients add up to
// enough, so the model is sparse from the start, and its other weights learn to do without.
class GrowingBlock {
 public:
  struct Entry {
    u64 key = 0;
    u32 row = 0;  // counts from 1
    float evidence = 0;
    [[nodiscard]] bool vacant() const { return row == 0 && evidence == 0; }
  };

  explicit GrowingBlock(size_t row_floats) : row_floats_(row_floats), entries_(16) {}

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] DYNFEAT_INLINE float* row(const Entry& entry) {
    const u32 number = entry.row - 1;
    return pages_[number / kRowsAPage].data() + number % kRowsAPage * row_floats_;
  }

  DYNFEAT_INLINE void expect(u64 key) const { prefetch(&entries_[home(key)]); }

  // The key's entry, or the vacant one where it belongs.
  DYNFEAT_INLINE Entry& find(u64 key) {
    size_t at = home(key);
    while (entries_[at].key != key && !entries_[at].vacant()) at = (at + 1) & (entries_.size() - 1);
    return entries_[at];
  }

  // Returns the feature's new row once the evidence has reached the threshold, else null.
  float* add_evidence(u64 key, float evidence, float threshold) {
    if (used_ * 2 >= entries_.size()) rehash();
    Entry& entry = find(key);
    used_ += entry.vacant() ? 1U : 0U;
    entry.key = key;
    entry.evidence += evidence;
    if (entry.evidence < threshold) return nullptr;
    if (rows_ % kRowsAPage == 0) pages_.emplace_back(kRowsAPage * row_floats_);
    entry.row = ++rows_;
    return row(entry);
  }

 private:
  static constexpr u32 kRowsAPage = 256;
  // Past this many features without a row, their evidence is forgotten: memory stays bounded.
  static constexpr size_t kMaxCandidates = 1U << 17;

  [[nodiscard]] DYNFEAT_INLINE size_t home(u64 key) const {
    return static_cast<size_t>((key * kOddA) >> 32) & (entries_.size() - 1);
  }

  void rehash() {
    const bool forget = used_ - rows_ > kMaxCandidates;
    std::vector<Entry> old(entries_.size() * (forget ? 1 : 2));
    old.swap(entries_);
    for (const Entry& entry : old) {
      if (forget ? entry.row != 0 : !entry.vacant()) find(entry.key) = entry;
    }
    if (forget) used_ = rows_;
  }

  size_t row_floats_;
  std::vector<Entry> entries_;
  std::vector<AlignedVector<float>> pages_;
  size_t used_ = 0;
  u32 rows_ = 0;
};

}  // namespace dynfeat::detail
