#pragma once

#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "dynfeat/linear/weights.hpp"

namespace dynfeat::detail {

// Work done, for reports.
struct Tally {
  u64 decisions = 0;
  u64 templates = 0;  // every template in a summed row counts
  u64 rows = 0;
};

// Calls use(width), with the common widths as constants.
template <class Use>
DYNFEAT_INLINE void with_width(size_t width, const Use& use) {
  switch (width) {
    case 8:
      return use(std::integral_constant<size_t, 8>{});
    case 16:
      return use(std::integral_constant<size_t, 16>{});
    case 32:
      return use(std::integral_constant<size_t, 32>{});
    case 64:
      return use(std::integral_constant<size_t, 64>{});
    default:
      return use(width);
  }
}

// The decisions of one batch, by number, on their way through a cascade.
struct Scoreboard {
  static constexpr size_t kMostGroups = 32;

  // The scores that a decision's next row is added to. The caller points this at a row of zeros
  // and kIllegal to open the decision.
  std::vector<const i16*> from;
  AlignedVector<i16> scores;
  bool counts_templates = false;  // for each decision, in `templates_read`
  std::vector<u8> templates_read;

  // The decisions that the last walks settled, and the best lane of each.
  std::vector<u32> settled, best;
  size_t settled_count = 0;
  Tally tally;

  // Of one round. A stop is 0 to go on, or one more than the number of stages left unread.
  Lookups lookups;
  std::array<Places, kMostGroups> places{};
  std::array<u8, Lookups::kMost> stops{};

  void prepare(size_t decisions, size_t width, bool traced) {
    counts_templates = traced;
    grow(scores, decisions * width);
    settled_count = 0;
    const auto grow_all = [decisions](auto&... vectors) { (grow(vectors, decisions + 1), ...); };
    grow_all(from, templates_read, settled, best);
  }

  template <class Simd, class Width>
  DYNFEAT_INLINE void start(Width width, const u32* open, size_t count) {
    i16* const all = scores.data();
    const i16* const* const starts = from.data();
    for (size_t i = 0; i < count; ++i)
      Simd::copy(all + size_t{open[i]} * width, starts[open[i]], width);
  }

  template <class Stages>
  DYNFEAT_INLINE void count(const Weights& weights, size_t first, Stages stages,
                            std::span<const u32> decisions) {
    const size_t before = weights.templates_within(first);
    size_t read = 0;
    if (stages == 1 && !counts_templates) {
      read = decisions.size() * (weights.templates_within(first + 1) - before);
    } else {
      for (size_t i = 0; i < decisions.size(); ++i) {
        const size_t end =
            weights.templates_within(first + stages - stops[i] + opaque(stops[i] != 0));
        templates_read[decisions[i]] = static_cast<u8>(end);
        read += end - before;
      }
    }
    tally.templates += read;
    tally.rows += read;
  }

  // Lists those that stopped, and copies the others to `open`. Returns the number of the others.
  // It is a loop of its own: a store whose place hangs on a test would hold up the rows' loads.
  template <class Simd>
  DYNFEAT_INLINE size_t settle(std::span<const u32> decisions, u32* open) {
    const size_t stopped = Simd::part(decisions.data(), stops.data(), decisions.size(), open,
                                      settled.data() + settled_count);
    settled_count += stopped;
    return decisions.size() - stopped;
  }

  template <class Simd, class Width>
  DYNFEAT_INLINE void finish(Width width, size_t first_settled, const u32* open, size_t count) {
    const i16* const all = scores.data();
    const u32* const decisions = settled.data();
    u32* const lanes = best.data();
    for (size_t i = first_settled, end = settled_count; i < end; ++i)
      lanes[i] = Simd::best(all + size_t{decisions[i]} * width, width);
    for (size_t i = 0; i < count; ++i) from[open[i]] = all + size_t{open[i]} * width;
  }
};

}  // namespace dynfeat::detail
