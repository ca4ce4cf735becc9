// The primitives in plain C++. Every other instruction set gives exactly these results.
#pragma once

#include <algorithm>
#include <limits>

#include "dynfeat/simd/operands.hpp"

namespace dynfeat::detail {

struct Scalar {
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

  // For the linear readout, whose rows are 8, 16, 32 or a multiple of 64 wide.

  // Saturating.
  static void add(i16* scores, const i8* row, size_t width) {
    for (size_t i = 0; i < width; ++i)
      scores[i] = static_cast<i16>(std::clamp(scores[i] + row[i], -32768, 32767));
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

  // For the rectified readout.

  static void multiply_eight(const u32* numbers, u32 by, u32* products) {
    for (size_t i = 0; i < 8; ++i) products[i] = numbers[i] * by;
  }

  // Where each of a stage's rows starts, in bytes, for each of the decisions.
  template <size_t Count>
  static void find_rows(const StageKeys& stage, const u16* cells,
                        const RecordStarts<Count>& records, ByTemplate* starts) {
    for (size_t n = 0; n < Count; ++n) {
      ByTemplate keys{};
      for (const KeyTerms& terms : stage.terms) {
        for (const KeyStep& step : terms.steps) {
          const u16* own = cells + step.cell + records[n][step.anchor];
          for (size_t i = 0; i < terms.limits.size(); ++i) {
            if (step.picks[2 * i] == 128) continue;
            const int value = (std::min)(own[step.picks[2 * i] / 2], terms.limits[i]);
            keys[i / 2] += static_cast<u32>(value * terms.multipliers[i]);
          }
        }
      }
      for (size_t t = 0; t < kStageTemplates; ++t)
        starts[n][t] = (stage.first_rows[t] + (keys[t] * stage.mixers[t] >> stage.shifts[t])) *
                       u32{kRectifiedWidth};
    }
  }

  // prefix = from + the rows, one after another. Each sum is kept within a byte.
  static void add_rows(const i8* from, const i8* rows, const ByTemplate& starts, i8* prefix) {
    std::array<i8, kRectifiedWidth> sum;
    std::copy_n(from, sum.size(), sum.begin());
    for (const u32 start : starts) {
      for (size_t i = 0; i < sum.size(); ++i)
        sum[i] = static_cast<i8>(std::clamp(sum[i] + rows[start + i], -128, 127));
    }
    std::ranges::copy(sum, prefix);
  }

  static i32 score(const i8* prefix, Readout readout, u32 label) {
    const i8* row = readout.rows + label * kRectifiedWidth;
    i32 sum = readout.biases[label];
    for (size_t i = 0; i < kRectifiedWidth; ++i)
      sum += i16{(std::max)(prefix[i], i8{0})} * i16{row[i]};
    return sum;
  }

  // `Few` says that all the candidates are among the first four labels.
  template <bool Few>
  static Leaders choose(const i8* prefix, Readout readout, Candidates candidates) {
    return choose_by(candidates.size(),
                     [&](u32 i) { return score(prefix, readout, candidates[i]); });
  }

  template <class Score>
  static Leaders choose_by(u32 count, const Score& score_of) {
    i32 best = std::numeric_limits<i32>::min(), second = best;
    for (u32 i = 0; i < count; ++i) {
      const i32 ranked =
          score_of(i) * i32{Candidates::kMost} + static_cast<i32>(Candidates::kMost - 1 - i);
      second = (std::max)(second, (std::min)(best, ranked));
      best = (std::max)(best, ranked);
    }
    return {best, second};
  }
};

}  // namespace dynfeat::detail
