#pragma once

#include <array>
#include <vector>

#include "dynfeat/base/memory.hpp"
#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail {

// Work done, for reports.
struct Tally {
  u64 decisions = 0;
  u64 templates = 0;  // every template in a summed row counts
  u64 rows = 0;
};

// The decisions of one batch, by number, on their way through a cascade.
struct Scoreboard {
  // The scores that a decision's next row is added to. The caller points this at a row of zeros
  // and kIllegal to open the decision.
  std::vector<const i16*> from;
  AlignedVector<i16> scores;
  bool counts_templates = false;  // for each decision, in `templates_read`
  std::vector<u8> templates_read;

  // The decisions that the last walks settled, and the best lane of each.
  std::vector<u32> settled, best;
  size_t settled_count = 0;

  // Of one round.
  Lookups lookups;
  std::array<u8, Lookups::kMost> stops{};
  Tally tally;

  void prepare(size_t decisions, size_t width, bool traced) {
    counts_templates = traced;
    grow(scores, decisions * width);
    settled_count = 0;
    const auto grow_all = [decisions](auto&... vectors) { (grow(vectors, decisions + 1), ...); };
    grow_all(from, templates_read, settled, best);
  }
};

}  // namespace dynfeat::detail
