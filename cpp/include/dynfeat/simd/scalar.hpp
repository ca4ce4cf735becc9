// The row primitives in plain C++. Every other instruction set gives exactly these results.
#pragma once

#include <algorithm>

#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail {

// A row's width is 8, 16, 32 or a multiple of 64.
struct Scalar {
  // From keys and their buckets to candidate rows.
  static void find_rows(const PerfectTable& table, Lookups lookups, const char* otherwise) {
    for (size_t i = 0; i < lookups.count; ++i) {
      lookups.rows[i] = table.candidate(lookups.keys[i], lookups.rows[i], otherwise);
    }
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
