// The row primitives in plain C++. Every other instruction set gives exactly these results.
#pragma once

#include <algorithm>

#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail {

// A row's width is 8, 16, 32 or a multiple of 64.
struct Scalar {
  // From keys and their buckets to candidate rows, each of which is shown to `found`.
  template <class Found>
  static void find_rows(const PerfectTable& table, const u64* keys, const char** rows, size_t count,
                        const char* otherwise, const Found& found) {
    for (size_t i = 0; i < count; ++i)
      found(rows[i] = table.candidate(keys[i], rows[i], otherwise));
  }

  // Copies the items whose flag is 0 to `clear`, which may be `items`, and the others to `set`,
  // which needs room for all. Returns the number of those.
  static size_t part(const u32* items, const u8* flags, size_t count, u32* clear, u32* set) {
    size_t found = 0;
    for (size_t i = 0; i < count; ++i) {
      // Written to both lists and kept in one: no branch to mispredict.
      clear[i - found] = set[found] = items[i];
      found += opaque(flags[i] != 0);
    }
    return found;
  }

  // scores = from + weights, saturating.
  static void add(i16* scores, const i16* from, const i8* weights, size_t width) {
    for (size_t i = 0; i < width; ++i) {
      scores[i] = static_cast<i16>(std::clamp(from[i] + weights[i], -32768, 32767));
    }
  }

  static i16 highest(const i16* scores, size_t width) {
    i16 top = scores[0];
    for (size_t i = 1; i < width; ++i) top = (std::max)(top, scores[i]);
    return top;
  }

  // Whether the best score leads the second by at least the margin.
  static bool leads(const i16* scores, size_t width, i16 margin) {
    const auto bar = static_cast<i16>((std::max)(highest(scores, width) - margin, -32768));
    i16 rivals = 0;
    for (size_t i = 0; i < width; ++i) rivals = static_cast<i16>(rivals + (scores[i] > bar));
    return rivals <= 1;
  }

  // The first of the best lanes.
  static u32 best(const i16* scores, size_t width) {
    return static_cast<u32>(std::find(scores, scores + width, highest(scores, width)) - scores);
  }
};

}  // namespace dynfeat::detail
