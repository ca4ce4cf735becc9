// Eight templates at a time: what the vector code needs to go from cells to the places of rows.
#pragma once

#include <array>
#include <span>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

inline constexpr size_t kGroup = 8;

// A number for each template of a group.
struct alignas(32) Group : std::array<u32, kGroup> {};

// From sixteen bytes of a record, each template picks two 16-bit values, multiplies them, and adds
// them to its key. What it does not need has the multiplier 0.
struct alignas(32) KeyStep {
  std::array<u8, 4 * kGroup> picks;
  std::array<i16, 2 * kGroup> multipliers;
  u32 anchor;
  i32 byte;  // the first of the sixteen, from the start of the anchor's record
};

struct GroupKeys {
  std::span<const KeyStep> steps;
  const u32* cells;
  const u32* anchors;
  size_t anchors_a_decision;

  [[nodiscard]] DYNFEAT_INLINE const char* bytes(const KeyStep& step, u32 decision) const {
    const u32* record = cells + anchors[decision * anchors_a_decision + step.anchor];
    return reinterpret_cast<const char*>(record) + step.byte;
  }
};

// Each template's block: its number of rows, and its first byte.
struct GroupBlocks {
  Group slots, starts;
  u32 row_bytes;
};

inline constexpr u32 kSlotMixer = 0x85EBCA6B;

// A grouped template's key has 32 bits. These are part of the model format.
constexpr u32 mixed_key(u64 key) {
  const auto low = static_cast<u32>(key);
  return (low ^ (low >> 15)) * kSlotMixer;
}
constexpr u32 direct_slot(u64 key, u32 slots) {
  return static_cast<u32>(u64{mixed_key(key)} * slots >> 32);
}
constexpr char short_fingerprint(u64 key) { return static_cast<char>(mixed_key(key)); }

// Where a group's rows would be. A row is its key's if it ends in the top byte of its fingerprint.
struct Places {
  Group starts, fingerprints;

  // Else the row of zeros, which comes first.
  [[nodiscard]] DYNFEAT_INLINE const char* row(size_t i, const char* rows, size_t row_bytes) const {
    const char* found = rows + starts[i];
    return if_equal(load<u8>(found + row_bytes - 1),
                    load<u8>(reinterpret_cast<const char*>(&fingerprints[i]) + 3), found, rows);
  }
};

// Rows for up to four lanes have only four bytes: three weights, the fourth being 0, and the
// fingerprint.
inline constexpr size_t kShortRow = 4;

}  // namespace dynfeat::detail
