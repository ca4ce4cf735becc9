// What the known tokens say about each boundary, where a token is often several units: in scripts
// without spaces, or with spaces inside words. The values are part of the model format.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/features/word_table.hpp"

namespace dynfeat::detail {

class TokenLattice {
 public:
  // The table has a key for each run of units that a token starts with. Its value is the token's
  // cost, about -2 log2 of its frequency, or kOnlyAStart.
  static constexpr std::string_view kTable = "segments";
  static constexpr u32 kOnlyAStart = 255, kLongest = 16;

  // Of the boundary after a unit: how much cheaper the cheapest division of the passage is with it
  // than without; and the lengths of the longest tokens that end at it, start at it and cross it.
  enum Kind : u8 { kLead, kBefore, kAfter, kAcross };
  static constexpr std::array<std::string_view, 4> kNames{"lead", "before", "after", "across"};

  // The table and the kind of value that an attribute such as `segments.lead` reads.
  static std::optional<std::pair<const WordTable*, Kind>> named(std::string_view attribute,
                                                                const WordTables& tables) {
    if (!attribute.starts_with(kTable)) return std::nullopt;
    const auto table = tables.find(take_until(attribute, '.'));
    const auto kind = static_cast<size_t>(std::ranges::find(kNames, attribute) - kNames.begin());
    if (table == tables.end() || kind == kNames.size()) return std::nullopt;
    return {{&table->second, static_cast<Kind>(kind)}};
  }

  static u64 unit_key(std::string_view unit, Spelling& spelling) {
    spelling.read(unit);
    return hash_padded(spelling.lower());
  }
  static u64 longer_key(u64 key, u64 unit) { return scramble(key * kOddA + unit); }

  void clear() { found_.clear(); }

  // Adds a passage, of the units unit_at(0) and on.
  template <class UnitAt>
  void add(const WordTable& tokens, size_t units, const UnitAt& unit_at) {
    keys_.resize(units);
    for (size_t i = 0; i < units; ++i) keys_[i] = unit_key(unit_at(i), spelling_);
    find_arcs(tokens);
    found_.resize(found_.size() + units);
    const std::span<Found> found = std::span(found_).last(units);
    cheapest_.assign(units + 1, {kEndless, kEndless, kEndless});
    cheapest_.front().before = cheapest_.back().after = 0;
    const auto lower = [](i64& cost, i64 other) { cost = (std::min)(cost, other); };
    const auto raise = [](u8& length, size_t other) {
      length = (std::max)(length, static_cast<u8>((std::min)(other, size_t{8})));
    };
    for (const Arc& arc : arcs_)
      lower(cheapest_[arc.end].before, cheapest_[arc.start].before + arc.cost);
    for (size_t i = arcs_.size(); i-- > 0;) {
      const auto [start, end, cost] = arcs_[i];
      lower(cheapest_[start].after, cheapest_[end].after + cost);
      for (size_t inside = start + 1; inside < end; ++inside) {
        lower(cheapest_[inside].across, cheapest_[start].before + cost + cheapest_[end].after);
        raise(found[inside - 1][kAcross], end - start);
      }
      if (cost == kUnknownCost) continue;
      raise(found[end - 1][kBefore], end - start);
      if (start > 0) raise(found[start - 1][kAfter], end - start);
    }
    for (size_t i = 0; i < units; ++i) {
      const auto [before, after, across] = cheapest_[i + 1];
      const i64 lead = std::clamp(across - before - after + 42, i64{0}, i64{83}) / 6;
      found[i][kLead] = static_cast<u8>(across == kEndless ? 14 : lead);
    }
  }

  // Of a unit among all those added.
  [[nodiscard]] u32 value(size_t unit, size_t kind) const { return found_[unit][kind]; }

 private:
  static constexpr u32 kUnknownCost = 45;  // odd, as no token's is
  static constexpr i64 kEndless = std::numeric_limits<i64>::max() / 4;

  using Found = std::array<u8, kNames.size()>;
  struct Arc {
    size_t start, end;
    u32 cost;
  };
  // The cheapest ways to a place, on from it, and through the passage without stopping at it.
  struct Cheapest {
    i64 before, after, across;
  };

  // Any one unit may be a token, so there is always a way through.
  void find_arcs(const WordTable& tokens) {
    arcs_.clear();
    for (size_t start = 0; start < keys_.size(); ++start) {
      arcs_.push_back({start, start + 1, kUnknownCost});
      u64 key = 0;
      for (size_t last = start; last < (std::min)(start + kLongest, keys_.size()); ++last) {
        const u32 cost = tokens.find_key(key = longer_key(key, keys_[last]));
        if (cost == 0) break;
        if (cost < kOnlyAStart) arcs_.push_back({start, last + 1, cost});
      }
    }
  }

  std::vector<Found> found_;
  std::vector<u64> keys_;
  std::vector<Arc> arcs_;
  std::vector<Cheapest> cheapest_;
  Spelling spelling_;
};

}  // namespace dynfeat::detail
