#pragma once

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/hash.hpp"

namespace dynfeat::detail {

// Fixed-size rows under a perfect hash (hash and displace). A key's bucket gives a pilot, and the
// pilot gives the one slot where the key can be, so a lookup has no probing and no branch. Keys
// are not stored: each row carries a fingerprint, which the row's reader checks.
class PerfectTable {
 public:
  static constexpr u32 bucket_of(u64 key, u32 buckets) {
    return static_cast<u32>(((key >> 32) * buckets) >> 32);
  }
  static constexpr u32 slot_of(u64 key, u16 pilot, u32 slots) {
    return static_cast<u32>(((((key ^ pilot) * kOddB) >> 32) * slots) >> 32);
  }

  PerfectTable() = default;
  PerfectTable(ByteReader& in, u32 row_bytes) : row_bytes_(row_bytes) {
    buckets_ = in.between(1, ~0U, "a table with no buckets");
    slots_ = in.between(1, ~0U, "a table with no slots");
    pilots_ = in.bytes(u64{buckets_} * sizeof(u16)).data();
    in.align();
    rows_ = in.bytes(u64{slots_} * row_bytes).data();
  }

  [[nodiscard]] u32 slots() const { return slots_; }
  [[nodiscard]] DYNFEAT_INLINE u32 slot(u64 key) const {
    return slot_of(key, load<u16>(pilots_ + sizeof(u16) * bucket_of(key, buckets_)), slots_);
  }
  [[nodiscard]] DYNFEAT_INLINE const char* row(u32 slot) const {
    return rows_ + size_t{slot} * row_bytes_;
  }

 private:
  const char* pilots_ = nullptr;
  const char* rows_ = nullptr;
  u32 buckets_ = 0;
  u32 slots_ = 0;
  u32 row_bytes_ = 0;
};

}  // namespace dynfeat::detail
