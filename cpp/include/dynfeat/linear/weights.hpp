#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "dynfeat/base/memory.hpp"
#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail {

// Weights are int8 and scores int16. With this many templates a legal label's score stays above
// -16384, and an illegal one's, which starts at kIllegal, stays below it: masking costs nothing.
inline constexpr size_t kMaxTemplates = 128;
inline constexpr i16 kIllegal = -32768;
inline constexpr size_t kMaxLanes = 1022;

// A row is one weight for each label, then zeros, then two bytes of fingerprint. It never
// straddles more cache lines than it must. The fingerprint's lanes are added like any other,
// harmlessly, since they are illegal.
constexpr size_t row_width(size_t lanes) {
  const size_t bytes = lanes + sizeof(u16);
  return bytes <= 8 ? 8 : bytes <= kCacheLine ? std::bit_ceil(bytes) : round_up(bytes, kCacheLine);
}

constexpr u16 fingerprint(u64 key) { return static_cast<u16>(key >> 16); }

alignas(kCacheLine) inline constexpr std::array<char, row_width(kMaxLanes)> kZeroRow{};

// The row if it belongs to the key; zeros for a feature that the model never saw.
DYNFEAT_INLINE const i8* row_or_zeros(const char* row, size_t width, u16 print) {
  return reinterpret_cast<const i8*>(
      if_equal(load<u16>(row + width - sizeof(u16)), print, row, kZeroRow.data()));
}

DYNFEAT_INLINE void prefetch_row(const char* row, size_t width) {
  for (size_t at = 0; at < width; at += kCacheLine) prefetch(row + at);
}

// One row-major block of weights for each template.
struct Weights {
  float unit = 1;  // the score that a weight of 1 stands for
  u32 lanes = 0;
  u32 width = 0;
  std::vector<PerfectTable> blocks;

  Weights() = default;
  explicit Weights(ByteReader in) : unit(in.read<float>()) {
    in.require(std::isfinite(unit) && unit > 0, "an impossible unit");
    lanes = in.between(1, kMaxLanes, "an impossible number of labels");
    width = narrow(row_width(lanes));
    const u32 templates = in.between(1, kMaxTemplates, "an impossible number of templates");
    for (u32 i = 0; i < templates; ++i) blocks.emplace_back(in, width);
  }

  [[nodiscard]] const i8* row(size_t block, u64 key) const {
    return row_or_zeros(blocks[block].candidate(key, kZeroRow.data()), width, fingerprint(key));
  }
};

}  // namespace dynfeat::detail
