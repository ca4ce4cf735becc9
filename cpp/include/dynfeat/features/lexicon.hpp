#pragma once

#include <string_view>
#include <vector>

#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail {

// Every attribute of the common words, worked out at training time, so that such a word costs one
// lookup for all tasks. It changes no answer: other words get the same values the slow way.
// An entry is 32-bit cells; the first is the fingerprint.
struct Lexicon {
  static constexpr u32 kMaxCells = 1024;
  // Entries are copied this many cells at a time.
  static constexpr u32 kCellsABlock = 8;

  std::vector<std::string_view> columns;
  PerfectTable entries;

  Lexicon() = default;
  explicit Lexicon(ByteReader in) {
    const u32 cells = in.between(1, kMaxCells, "an impossible number of attributes");
    in.require(cells % kCellsABlock == 0, "entries of an odd size");
    for (u32 i = 0; i < cells; ++i) columns.push_back(in.text());
    in.require(columns[0].empty(), "an attribute in the fingerprint's place");
    entries = PerfectTable(in, cells * narrow(sizeof(u32)));
  }
};

}  // namespace dynfeat::detail
