// Gathers the entries of a table of candidates.
#pragma once

#include <set>
#include <unordered_map>

#include "dynfeat/features/candidate_table.hpp"

namespace dynfeat::detail {

// How often each label was seen.
struct LabelWeights : std::map<u32, u32> {
  [[nodiscard]] u64 total() const {
    u64 sum = 0;
    for (const auto& [label, weight] : *this) sum += weight;
    return sum;
  }

  // Adds the commonest to a set, if they have that share.
  void add_likely(float share, size_t most, std::set<u32>& to) const {
    const float least = share * static_cast<float>(total());
    std::vector<std::pair<u32, u32>> ranked;
    for (const auto& [label, weight] : *this) {
      if (weight > 0 && static_cast<float>(weight) >= least) ranked.emplace_back(~weight, label);
    }
    std::ranges::sort(ranked);
    for (size_t i = 0; i < (std::min)(most, ranked.size()); ++i) to.insert(ranked[i].second);
  }
};

class CandidateSets {
 public:
  explicit CandidateSets(const CandidateTable* base) : base_(base) {
    for (size_t number = 0; base != nullptr && number < base->sets(); ++number)
      numbers_.emplace(sets_.emplace_back(base->set(number).begin(), base->set(number).end()),
                       narrow(number));
  }

  [[nodiscard]] bool has(u64 key) const { return answers_.contains(key); }

  // The first entry for a key counts. A new set is left out once there are `most_sets`.
  void add(u64 key, const std::set<u32>& labels, size_t most_sets = 1U << 30) {
    if (labels.empty() || answers_.contains(key)) return;
    const CandidateTable::Set set(labels.begin(), labels.end());
    auto found = set.size() > 1 ? numbers_.find(set) : numbers_.end();
    if (set.size() > 1 && found == numbers_.end()) {
      if (sets_.size() >= most_sets) return;
      found = numbers_.emplace(set, narrow(sets_.size())).first;
      sets_.push_back(set);
    }
    answers_.emplace(key, set.size() > 1 ? found->second : ~set[0]);
  }

  [[nodiscard]] Section write() const {
    CandidateTable::Answers answers(answers_.begin(), answers_.end());
    std::ranges::sort(answers);
    return CandidateTable::write(sets_, answers, base_);
  }

 private:
  const CandidateTable* base_;
  std::vector<CandidateTable::Set> sets_;
  std::map<CandidateTable::Set, u32> numbers_;
  std::unordered_map<u64, u32> answers_;
};

}  // namespace dynfeat::detail
