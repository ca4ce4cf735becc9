#pragma once

#include <array>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/byte_writer.hpp"
#include "dynfeat/base/hash.hpp"

namespace dynfeat::detail {

// Fixed-size rows under a perfect hash (hash and displace). A key's bucket gives a pilot, and the
// pilot gives the one slot where the key can be, so a lookup has no probing and no branch. Keys
// are not stored: each row carries a fingerprint, which the row's reader checks.
//
// A key that is absent would fetch a random row, which is never in the cache. So beside its pilot
// each bucket has a small Bloom filter, which turns away nine in ten of them.
class PerfectTable {
 public:
  struct Bucket {
    u16 pilot;
    u16 filter;
  };

  // Two of sixteen bits, chosen by the key's second byte.
  static constexpr u32 filter_of(u64 key) {
    return 1U << ((key >> 8) & 15U) | 1U << ((key >> 12) & 15U);
  }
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
    pilots_ = in.bytes(u64{buckets_} * sizeof(Bucket)).data();
    in.align();
    rows_ = in.bytes(u64{slots_} * row_bytes).data();
  }

  void copy_to(ByteWriter& out) const {
    std::memcpy(write(out, {pilots_, buckets_ * sizeof(Bucket)}, slots_, row_bytes_), rows_,
                size_t{slots_} * row_bytes_);
  }

  // Returns the rows, all zero. TableWriter finds the buckets.
  static char* write(ByteWriter& out, std::string_view buckets, u32 slots, size_t row_bytes) {
    out.write(narrow(buckets.size() / sizeof(Bucket)));
    out.write(slots);
    out.bytes += buckets;
    out.align();
    const size_t rows = out.bytes.size();
    out.bytes.resize(rows + slots * row_bytes);
    return &out.bytes[rows];
  }

  [[nodiscard]] u32 slots() const { return slots_; }
  [[nodiscard]] u32 row_bytes() const { return row_bytes_; }
  [[nodiscard]] DYNFEAT_INLINE const char* bucket(u64 key) const {
    return pilots_ + sizeof(Bucket) * bucket_of(key, buckets_);
  }
  [[nodiscard]] DYNFEAT_INLINE u32 slot(u64 key) const {
    return slot_of(key, load<u16>(bucket(key)), slots_);
  }
  // The only row that can be the key's, or `otherwise` if its bucket's filter rules it out.
  [[nodiscard]] DYNFEAT_INLINE const char* candidate(u64 key, const char* its_bucket,
                                                     const char* otherwise) const {
    const u32 wanted = filter_of(key);
    return if_equal(wanted & load<u16>(its_bucket + offsetof(Bucket, filter)), wanted,
                    row(slot_of(key, load<u16>(its_bucket), slots_)), otherwise);
  }
  [[nodiscard]] DYNFEAT_INLINE const char* candidate(u64 key, const char* otherwise) const {
    return candidate(key, bucket(key), otherwise);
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
