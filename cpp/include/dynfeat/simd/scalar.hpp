// The row primitives in plain C++. Every other instruction set gives exactly these results.
#pragma once

#include <algorithm>

#include "dynfeat/base/groups.hpp"
#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail {

// For 64 bytes of text, a bit for each that is of a kind.
struct ByteKinds {
  u64 letters = 0, spaces = 0, stops = 0;  // ASCII letters; spaces and line feeds; . , ; and :
};

// A row's width is 8, 16, 32 or a multiple of 64.
struct Scalar {
  // From keys and their buckets to candidate rows, each of which is shown to `found`.
  template <class Found>
  static void find_rows(const PerfectTable& table, const u64* keys, const char** rows, size_t count,
                        const char* otherwise, const Found& found) {
    for (size_t i = 0; i < count; ++i)
      found(rows[i] = table.candidate(keys[i], rows[i], otherwise));
  }

  // For each decision, where its group's rows start, each of which is shown to `found`.
  template <class Found>
  static void find_places(GroupKeys keys, const GroupBlocks& blocks, std::span<const u32> decisions,
                          Places* places, const Found& found) {
    for (const u32 decision : decisions) {
      Group sums{};
      for (const KeyStep& step : keys.steps) {
        const char* bytes = keys.bytes(step, decision);
        for (size_t i = 0; i < 2 * kGroup; ++i)
          sums[i / 2] +=
              static_cast<u32>(load<i16>(bytes + step.picks[2 * i]) * step.multipliers[i]);
      }
      for (size_t i = 0; i < kGroup; ++i) {
        places->fingerprints[i] = mixed_key(sums[i]) << 24;
        found(places->starts[i] =
                  blocks.starts[i] + direct_slot(sums[i], blocks.slots[i]) * blocks.row_bytes);
      }
      ++places;
    }
  }

  static ByteKinds kinds_of(const char* text) {
    ByteKinds kinds;
    for (size_t i = 0; i < 64; ++i) {
      const char c = text[i];
      kinds.letters |= u64{is_ascii_letter(c) ? 1U : 0U} << i;
      kinds.spaces |= u64{c == ' ' || c == '\n' ? 1U : 0U} << i;
      kinds.stops |= u64{c == '.' || c == ',' || c == ';' || c == ':' ? 1U : 0U} << i;
    }
    return kinds;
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

  static void copy(i16* scores, const i16* from, size_t width) {
    std::memmove(scores, from, width * sizeof(i16));
  }

  // Sums eight rows, and adds that to the scores, saturating.
  static void add_group(i16* scores, const char* rows, const Places& places, size_t width) {
    add_lanes(scores, rows, places, width, width);
  }
  static void add_short_group(i16* scores, const char* rows, const Places& places) {
    add_lanes(scores, rows, places, kShortRow, kShortRow - 1);
  }

  static void add_lanes(i16* scores, const char* rows, const Places& places, size_t row_bytes,
                        size_t lanes) {
    std::array<const char*, kGroup> found{};
    for (size_t t = 0; t < kGroup; ++t) found[t] = places.row(t, rows, row_bytes);
    for (size_t i = 0; i < lanes; ++i) {
      int sum = scores[i];
      for (const char* row : found) sum += static_cast<i8>(row[i]);
      scores[i] = static_cast<i16>(std::clamp(sum, -32768, 32767));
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
    // GCC 12 at -O3 miscounts 16 lanes if it knows their number.
    for (size_t i = 0, lanes = hidden(width); i < lanes; ++i)
      rivals = static_cast<i16>(rivals + (scores[i] > bar));
    return rivals <= 1;
  }

  // The first of the best lanes.
  static u32 best(const i16* scores, size_t width) {
    return static_cast<u32>(std::find(scores, scores + width, highest(scores, width)) - scores);
  }
};

}  // namespace dynfeat::detail
