#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dynfeat/base/table_writer.hpp"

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
    in.version_up_to(1);
    const u32 cells = in.between(1, kMaxCells, "an impossible number of attributes");
    in.require(cells % kCellsABlock == 0, "entries of an odd size");
    for (u32 i = 0; i < cells; ++i) columns.push_back(in.text());
    in.require(columns[0].empty(), "an attribute in the fingerprint's place");
    entries = PerfectTable(in, cells * narrow(sizeof(u32)));
  }

  // cells_of(i) has a value for each column, of the table's key number i.
  template <class Cells>
  static Section write(std::span<const std::string> names, const TableWriter& table,
                       const Cells& cells_of) {
    const size_t cells = round_up(names.size(), kCellsABlock);
    ByteWriter out;
    out.write(narrow(cells));
    for (size_t i = 0; i < cells; ++i) out.text(i < names.size() ? names[i] : "");
    table.write(out, cells * sizeof(u32), [&](size_t i, char* entry) {
      std::memcpy(entry, cells_of(i), names.size() * sizeof(u32));
    });
    return std::move(out).section();
  }
};

}  // namespace dynfeat::detail
