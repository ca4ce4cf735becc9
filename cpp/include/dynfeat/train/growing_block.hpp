#pragma once

#include <vector>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/byte_writer.hpp"
#include "dynfeat/base/groups.hpp"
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

  // With `slots`, it is a hashed block: each slot is an entry, for all the keys that lead to it.
  GrowingBlock(size_t row_floats, u32 slots)
      : row_floats_(row_floats), entries_(slots != 0 ? slots : 16), slots_(slots) {}

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] DYNFEAT_INLINE float* row(const Entry& entry) {
    const u32 number = entry.row - 1;
    return pages_[number / kRowsAPage].data() + number % kRowsAPage * row_floats_;
  }

  DYNFEAT_INLINE void expect(u64 key) const { prefetch(&entries_[home(key)]); }

  // The key's entry, or the vacant one where it belongs.
  DYNFEAT_INLINE Entry& find(u64 key) {
    size_t at = home(key);
    while (slots_ == 0 && entries_[at].key != key && !entries_[at].vacant())
      at = (at + 1) & (entries_.size() - 1);
    return entries_[at];
  }

  // Returns the feature's new row once the evidence has reached the threshold, else null.
  float* add_evidence(u64 key, float evidence, float threshold) {
    if (slots_ == 0 && used_ * 2 >= entries_.size()) rehash();
    Entry& entry = find(key);
    used_ += entry.vacant() ? 1U : 0U;
    entry.key = key;
    entry.evidence += evidence;
    if (entry.evidence < threshold) return nullptr;
    if (rows_ % kRowsAPage == 0) pages_.emplace_back(kRowsAPage * row_floats_);
    entry.row = ++rows_;
    return row(entry);
  }

  [[nodiscard]] size_t bytes() const { return rows_ * row_floats_ * sizeof(float); }

  void write(ByteWriter& out) const {
    out.write(rows_);
    out.write(narrow(entries_.size()));
    out.bytes.append(reinterpret_cast<const char*>(entries_.data()),
                     entries_.size() * sizeof(Entry));
    for (const AlignedVector<float>& page : pages_)
      out.bytes.append(reinterpret_cast<const char*>(page.data()), page.size() * sizeof(float));
  }

  void read(ByteReader& in) {
    rows_ = in.read<u32>();
    const u32 size = in.read<u32>();
    const std::string_view entries = in.bytes(u64{size} * sizeof(Entry));
    entries_.resize(size);
    used_ = 0;
    for (size_t i = 0; i < size; ++i) {
      entries_[i] = load<Entry>(&entries[i * sizeof(Entry)]);
      in.require(entries_[i].row <= rows_, "an entry without its row");
      used_ += entries_[i].vacant() ? 0U : 1U;
    }
    in.require(slots_ != 0 ? size == slots_ : std::has_single_bit(size) && used_ < size,
               "a table with no room");
    for (pages_.clear(); pages_.size() * kRowsAPage < rows_;) {
      const std::string_view page = in.bytes(kRowsAPage * row_floats_ * sizeof(float));
      std::memcpy(pages_.emplace_back(kRowsAPage * row_floats_).data(), page.data(), page.size());
    }
  }

 private:
  static constexpr u32 kRowsAPage = 256;
  // Past this many features without a row, their evidence is forgotten: memory stays bounded.
  static constexpr size_t kMaxCandidates = 1U << 17;

  [[nodiscard]] DYNFEAT_INLINE size_t home(u64 key) const {
    if (slots_ != 0) return hashed_slot(key, slots_);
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
  u32 slots_, rows_ = 0;
};

}  // namespace dynfeat::detail
