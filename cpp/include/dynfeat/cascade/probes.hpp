// A template as the cascade knows it: the cells that it reads.
#pragma once

#include <vector>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

inline constexpr size_t kMaxProbes = 8, kMostAnchors = 40;

struct Probe {
  u32 anchor;
  i32 cell;    // from the start of the anchor's record
  u32 values;  // how many the cell can have. They are numbered from 0, the commonest first
};

using Probes = std::vector<Probe>;

}  // namespace dynfeat::detail
