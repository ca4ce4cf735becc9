// The table of known tokens that features/token_lattice.hpp reads.
#pragma once

#include <array>
#include <map>
#include <numeric>
#include <vector>

#include "dynfeat/features/token_lattice.hpp"
#include "dynfeat/train/counts.hpp"

namespace dynfeat::detail {

class TokenCounts {
 public:
  void add(const Shard& units, const Vocabularies& names, size_t fold) {
    const size_t column = index(Part::boundaries);
    for (size_t number = 0; number < units.ends.size(); ++number) {
      const Span passage = units.sequence(number);
      u64 key = 0;
      for (u32 at = passage.start, length = 0; at < passage.end(); ++at) {
        const std::string_view unit = names[kFormColumn][units.at(kFormColumn, at)];
        key = TokenLattice::longer_key(key, TokenLattice::unit_key(unit, spelling_));
        const bool joins = names[column][units.at(column, at)] == "join";
        if (++length <= TokenLattice::kLongest)
          ++(joins ? counts_[key].starts : counts_[key].tokens).at(fold);
        if (joins) continue;
        ++tokens_;
        key = length = 0;
      }
    }
  }

  // Counted without one fold, or with all for kFolds.
  [[nodiscard]] Section write(size_t without) const {
    const auto total = [without](const ByFold& counts) {
      return std::accumulate(counts.begin(), counts.end(), u64{0}) -
             (without < kFolds ? counts[without] : 0);
    };
    std::vector<u64> keys;
    std::vector<u32> costs;
    for (const auto& [key, count] : counts_) {
      const u64 tokens = total(count.tokens);
      if (tokens + total(count.starts) == 0) continue;
      keys.push_back(key);
      costs.push_back(tokens == 0 ? TokenLattice::kOnlyAStart
                                  : 2 * static_cast<u32>(std::bit_width(tokens_ / tokens)));
    }
    return WordTable::write_keyed(keys, costs, false);
  }

 private:
  using ByFold = std::array<u32, kFolds>;
  struct Count {
    ByFold tokens{}, starts{};
  };
  std::map<u64, Count> counts_;
  u64 tokens_ = 0;
  Spelling spelling_;
};

}  // namespace dynfeat::detail
