// The decisions that are on their way through a cascade.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "dynfeat/base/memory.hpp"
#include "dynfeat/simd/operands.hpp"

namespace dynfeat::detail {

inline constexpr size_t kMaxTemplates = 128;
inline constexpr i32 kNeverStop = std::numeric_limits<i32>::max();  // a margin

// Work done, for reports.
struct Tally {
  u64 decisions = 0;
  u64 templates = 0;
};

struct Decision {
  Candidates candidates;
  // If label 1 or 2 wins, the same prefix may also choose among these, as for an arc's relation.
  std::array<Candidates, 2> sequels;

  // The answer.
  u32 label, sequel;
  u32 stage;  // the last that was read

  // None, unless that label has a sequel.
  [[nodiscard]] Candidates sequels_of(u32 winner) const {
    return winner - 1 < sequels.size() ? sequels[winner - 1] : Candidates();
  }
};

// Many decisions are open at once, so that their cache misses overlap. Each has a slot.
class Board {
 public:
  static constexpr u32 kSlots = 64;
  using Slots = std::span<const u32>;

  // Open decisions that have the same stage to read next.
  struct Cohort {
    u32 stage, size;
  };

  void start(const u16* cells, size_t cells_a_record, size_t anchors_a_decision,
             bool has_few_labels = false) {
    has_few_labels_ = has_few_labels;
    cells_ = cells;
    cells_a_record_ = cells_a_record;
    anchors_a_decision_ = anchors_a_decision;
    grow(anchors_, kSlots * anchors_a_decision + 8);
    grow(decisions, kSlots);
    cohorts_.clear();
    open_count_ = started_ = settled_count_ = 0;
  }

  [[nodiscard]] DYNFEAT_INLINE u32* anchors(u32 slot) {
    return &anchors_[slot * anchors_a_decision_];
  }
  [[nodiscard]] DYNFEAT_INLINE Inputs inputs(u32 slot) const {
    return {cells_, cells_a_record_, &anchors_[slot * anchors_a_decision_]};
  }

  [[nodiscard]] size_t anchors_a_decision() const { return anchors_a_decision_; }
  // Whether all candidates, but for the sequels', are among the first four labels.
  [[nodiscard]] bool has_few_labels() const { return has_few_labels_; }

  // Once its anchors and candidates are set.
  DYNFEAT_INLINE void open(u32 slot) { open_[open_count_++] = slot; }
  [[nodiscard]] Slots open() const { return {open_.data(), open_count_}; }
  // Those that the last call of `decide` answered.
  [[nodiscard]] Slots settled() const { return {settled_.data(), settled_count_}; }

  // For a decider that answers them all at once.
  void settle_all() {
    settled_ = open_;
    settled_count_ = std::exchange(open_count_, 0);
  }

  // Lets the newly opened decisions join the others.
  void begin_rounds() {
    if (open_count_ > started_) cohorts_.push_back({0, open_count_ - started_});
    tally.decisions += open_count_ - started_;
    settled_count_ = 0;
  }

  // Calls visit(stage, slots).
  template <class Visit>
  DYNFEAT_INLINE void each_cohort(const Visit& visit) const {
    for (const u32* slots = open_.data(); const Cohort cohort : cohorts_)
      visit(cohort.stage, Slots(std::exchange(slots, slots + cohort.size), cohort.size));
  }

  // Settles the decisions that are marked in `stops`, and moves the others on by a stage.
  template <class TemplatesRead>
  DYNFEAT_INLINE void end_round(const TemplatesRead& templates_read) {
    Decision* const own = decisions.data();
    size_t cohorts = 0;
    u32 from = 0, kept = 0, settled = settled_count_;
    for (const Cohort cohort : cohorts_) {
      const u32 kept_before = kept;
      for (const u32 end = from + cohort.size; from < end; ++from) {
        // Written to both lists and kept in one: no branch to mispredict.
        const u32 slot = open_[kept] = settled_[settled] = open_[from];
        const u32 stop = stops[slot];
        own[slot].stage = cohort.stage;
        settled += stop;
        kept += 1 - stop;
      }
      tally.templates += (cohort.size - (kept - kept_before)) * templates_read(cohort.stage);
      cohorts_[cohorts] = {cohort.stage + 1, kept - kept_before};
      cohorts += opaque(kept > kept_before);
    }
    cohorts_.resize(cohorts);
    open_count_ = started_ = kept;
    settled_count_ = settled;
  }

  // Room for a set of candidates that is made for one decision.
  std::vector<u32>& start_candidates(u32 slot) {
    grow(own_candidates_, kSlots);
    own_candidates_[slot].assign(1, 0);
    return own_candidates_[slot];
  }

  // By slot.
  std::vector<Decision> decisions;
  std::array<u32, kSlots> stops{};  // 1 or 0
  AlignedVector<i16> prefixes;
  AlignedVector<i8> narrow_prefixes;
  AlignedVector<u32> record_starts;
  std::vector<std::pair<u64, const char*>> lookups;
  std::vector<ByTemplate> row_starts;  // in the order of the open decisions

  Tally tally;
  // Is shown each decision that a cascade settles.
  std::function<void(const class Cascade&, const Board&, u32 slot)> observer;

 private:
  const u16* cells_ = nullptr;
  size_t cells_a_record_ = 0, anchors_a_decision_ = 0;
  bool has_few_labels_ = false;
  AlignedVector<u32> anchors_;
  std::vector<Cohort> cohorts_;  // the furthest first
  std::vector<std::vector<u32>> own_candidates_;
  std::array<u32, kSlots + 1> open_{}, settled_{};
  u32 open_count_ = 0, started_ = 0, settled_count_ = 0;
};

// Answers decisions: the cascade in prediction, and a learner in training.
class Decider {
 public:
  Decider() = default;
  Decider(const Decider&) = delete;
  Decider& operator=(const Decider&) = delete;
  virtual ~Decider() = default;

  // Settles one or more of the open decisions.
  virtual void decide(Board& board) const = 0;
  // How many it likes to have open.
  [[nodiscard]] virtual u32 slots() const { return Board::kSlots; }
  // A copy that goes no further than that stage, if it can stop any sooner. A learner has none.
  [[nodiscard]] virtual std::unique_ptr<const Decider> ending_at(u32 /*stage*/) const {
    return nullptr;
  }
};

}  // namespace dynfeat::detail
