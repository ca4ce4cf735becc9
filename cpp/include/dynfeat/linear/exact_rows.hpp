#pragma once

#include <span>

#include "dynfeat/linear/scoreboard.hpp"

namespace dynfeat::detail {

// A cascade's rows from exact tables, one template a stage. A feature that training never saw
// gives zeros.
template <class Keys>
class ExactRows {
 public:
  static constexpr size_t kTemplates = 1;
  static size_t most_decisions(size_t stages) {
    return Lookups::kMost / std::bit_ceil(stages) - Lookups::kSlack;
  }

  ExactRows(const Weights& weights, const Keys& keys, Scoreboard& board)
      : weights_(weights), keys_(keys), lookups_(board.lookups) {}

  // A row is two reads away: its bucket, then itself. All the buckets are asked for before any is
  // used, so that their cache misses overlap.
  template <class Simd, class Width>
  DYNFEAT_INLINE void fetch(Width width, size_t first, size_t stages,
                            std::span<const u32> decisions) {
    const size_t count = decisions.size();
    plane_ = count + Lookups::kSlack;
    for (size_t t = 0; t < stages; ++t)
      keys_.look_up(first + t, weights_.exact[first + t], decisions, lookups_, t * plane_);
    for (size_t t = 0; t < stages; ++t) {
      Simd::find_rows(weights_.exact[first + t], &lookups_.keys[t * plane_],
                      &lookups_.rows[t * plane_], count, kZeroRow.data(),
                      [width](const char* row) DYNFEAT_INLINE_LAMBDA { prefetch_row(row, width); });
    }
    if (!weights_.added.empty()) prefer_added_rows(*this, first, stages, count);
  }

  // Adds what the fetch's decision number `i` has in its stage number `stage`.
  template <class Simd, class Width>
  DYNFEAT_INLINE void add(i16* prefix, Width width, size_t stage, size_t i) const {
    const size_t at = stage * plane_ + i;
    Simd::add(prefix, prefix,
              row_or_zeros(lookups_.rows[at], width, fingerprint(lookups_.keys[at])), width);
  }

 private:
  // By value, so that the caller's members can stay in registers.
  DYNFEAT_NOINLINE static void prefer_added_rows(ExactRows self, size_t first, size_t stages,
                                                 size_t count) {
    Lookups& lookups = self.lookups_;
    for (size_t t = 0; t < stages; ++t) {
      for (size_t at = t * self.plane_; at < t * self.plane_ + count; ++at)
        lookups.rows[at] = self.weights_.added_row(first + t, lookups.keys[at], lookups.rows[at]);
    }
  }

  const Weights& weights_;
  const Keys& keys_;
  Lookups& lookups_;
  size_t plane_ = 0;  // from one stage's lookups to the next's
};

}  // namespace dynfeat::detail
