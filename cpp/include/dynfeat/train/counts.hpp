// How often the values of some columns stand together.
#pragma once

#include <map>
#include <numeric>
#include <unordered_map>

#include "dynfeat/train/shard.hpp"

namespace dynfeat::detail {

// What is counted from the data is counted once without each fold, for that fold to learn with, and
// last without none. So training text has the unknown words that new text will have.
inline constexpr size_t kFolds = 8;

struct Count {
  static constexpr u32 kGoldWeight = 4;  // a model-labelled word weighs 1

  u32 gold = 0, silver = 0;
  std::array<u32, kFolds> weights{};

  [[nodiscard]] u32 without(size_t fold) const {
    return gold * kGoldWeight + silver - (fold < kFolds ? weights[fold] : 0);
  }

  Count& operator+=(const Count& other) {
    gold += other.gold;
    silver += other.silver;
    for (size_t fold = 0; fold < kFolds; ++fold) weights[fold] += other.weights[fold];
    return *this;
  }
};

// One item's values in up to five columns.
struct Combination : std::array<u32, 5> {
  static Combination of(const Shard& shard, std::span<const size_t> columns, size_t item) {
    Combination found{};
    for (size_t i = 0; i < columns.size(); ++i) found.at(i) = shard.at(columns[i], item);
    return found;
  }

  struct Hash {
    size_t operator()(const Combination& values) const {
      u64 hash = 0;
      for (const u32 value : values) hash = (hash + value) * kOddA;
      return static_cast<size_t>(hash >> 32);
    }
  };
};

// From the data's labels to those of a model that agree with them, the commonest first.
struct RightLabels {
  std::vector<size_t> columns;
  std::unordered_map<Combination, std::vector<u32>, Combination::Hash> labels;

  [[nodiscard]] std::span<const u32> of(const Combination& values) const {
    const auto found = labels.find(values);
    return found != labels.end() ? found->second : std::span<const u32>();
  }
  [[nodiscard]] std::span<const u32> of(const Shard& shard, size_t item) const {
    return of(Combination::of(shard, columns, item));
  }
};

class Counts {
 public:
  explicit Counts(std::vector<size_t> columns) : columns_(std::move(columns)) {
    if (columns_.empty() || columns_.size() > Combination().size()) fail("expected 1 to 5 columns");
  }

  // A teacher's label is left out if it doubts that of the first column.
  void add(const Shard& shard, size_t fold, bool gold) {
    constexpr u32 kMostDoubt = 40;
    const bool is_doubted = !gold && columns_[0] < kAllParts.size();
    for (size_t at = 0; at < shard.size(); ++at) {
      if (is_doubted && shard.at(doubt_column(kAllParts[columns_[0]]), at) > kMostDoubt) continue;
      Count& count = counts_[Combination::of(shard, columns_, at)];
      ++(gold ? count.gold : count.silver);
      count.weights.at(fold) += gold ? Count::kGoldWeight : 1;
    }
  }

  // In the order of the values.
  [[nodiscard]] std::vector<std::pair<Combination, Count>> items() const {
    std::vector<std::pair<Combination, Count>> sorted(counts_.begin(), counts_.end());
    std::ranges::sort(sorted, [](const auto& a, const auto& b) { return a.first < b.first; });
    return sorted;
  }

 private:
  std::vector<size_t> columns_;
  std::unordered_map<Combination, Count, Combination::Hash> counts_;
};

}  // namespace dynfeat::detail
