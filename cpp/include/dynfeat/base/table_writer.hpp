#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail {

// Finds a perfect hash for distinct keys, and writes the PerfectTable.
class TableWriter {
 public:
  explicit TableWriter(const std::vector<u64>& keys)
      : pilots_(keys.size() / 3 + 1),
        filters_(pilots_.size()),
        slot_of_(keys.size()),
        slots_(narrow(keys.size() + keys.size() / 50 + 1)) {
    std::vector<std::vector<u32>> buckets(pilots_.size());
    for (u32 i = 0; i < keys.size(); ++i) {
      const u32 bucket = PerfectTable::bucket_of(keys[i], narrow(buckets.size()));
      buckets[bucket].push_back(i);
      filters_[bucket] |= static_cast<u16>(PerfectTable::filter_of(keys[i]));
    }
    // Full buckets are the hardest to place, so they go while the table is empty.
    std::vector<u32> order(buckets.size());
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(),
                     [&](u32 a, u32 b) { return buckets[a].size() > buckets[b].size(); });
    for (int attempt = 0; !place(keys, buckets, order); ++attempt) {
      if (attempt == 40) fail("could not build a perfect hash for ", keys.size(), " keys");
      slots_ += slots_ / 16 + 1;
    }
  }

  [[nodiscard]] u32 slots() const { return slots_; }
  [[nodiscard]] u32 slot(size_t key_number) const { return slot_of_[key_number]; }

  // Calls fill(key's number, its zeroed row).
  template <class Fill>
  void write(ByteWriter& out, size_t row_bytes, const Fill& fill) const {
    ByteWriter buckets;
    for (size_t i = 0; i < pilots_.size(); ++i)
      buckets.write(PerfectTable::Bucket{pilots_[i], filters_[i]});
    char* rows = PerfectTable::write(out, buckets.bytes, slots_, row_bytes);
    for (size_t i = 0; i < slot_of_.size(); ++i) fill(i, rows + slot_of_[i] * row_bytes);
  }

 private:
  bool place(const std::vector<u64>& keys, const std::vector<std::vector<u32>>& buckets,
             const std::vector<u32>& order) {
    std::vector<u8> taken(slots_);
    for (const u32 bucket : order) {
      const std::vector<u32>& members = buckets[bucket];
      for (u32 pilot = 0;; ++pilot) {
        if (pilot > 0xFFFF) return false;
        pilots_[bucket] = static_cast<u16>(pilot);
        size_t placed = 0;
        for (; placed < members.size(); ++placed) {
          const u32 slot = PerfectTable::slot_of(keys[members[placed]], pilots_[bucket], slots_);
          if (taken[slot] != 0) break;
          taken[slot] = 1;
          slot_of_[members[placed]] = slot;
        }
        if (placed == members.size()) break;
        while (placed-- > 0) taken[slot_of_[members[placed]]] = 0;
      }
    }
    return true;
  }

  std::vector<u16> pilots_, filters_;
  std::vector<u32> slot_of_;
  u32 slots_;
};

}  // namespace dynfeat::detail
