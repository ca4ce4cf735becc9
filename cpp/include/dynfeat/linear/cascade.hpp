// Dynamic feature selection (Strubell, Vilnis, Silverstein and McCallum, 2015):
//
//   for each template i, in order:
//     compute its feature, and add the feature's row to the prefix score P
//     if the best legal label in P leads the second by the margin m:
//       stop: later templates are never computed
//   predict the best label in P
//
// The margin is tested after each stage, which is one template of ExactRows or eight of
// GroupedRows. A whole batch of decisions takes each stage together, so that their cache misses
// overlap.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "dynfeat/linear/exact_rows.hpp"
#include "dynfeat/linear/grouped_rows.hpp"
#include "dynfeat/linear/margins.hpp"
#include "dynfeat/simd/dispatch.hpp"

namespace dynfeat::detail {

class Cascade {
 public:
  // One margin for each prefix. The weights must outlive it.
  Cascade(const Weights& weights, const std::vector<i16>& margins, Isa isa)
      : weights_(&weights), margins_(weights, margins), isa_(isa) {}

  [[nodiscard]] size_t width() const { return weights_->width; }
  [[nodiscard]] const Margins& margins() const { return margins_; }

  // Takes the open decisions through templates [first, last), each rounded down to a whole stage.
  // Those that settle join the board's list; the others stay in `open`, in order, and their number
  // is returned.
  template <class Keys>
  size_t walk(size_t first, size_t last, const Keys& keys, u32* open, size_t count,
              Scoreboard& board) const {
    first = weights_->stages_within(first);
    last = weights_->stages_within(last);
    if (count == 0 || first == last) return count;
    with_width(width(), [&](auto width) {
      dispatch(isa_, [&]<class Simd>(Simd) DYNFEAT_INLINE_LAMBDA {
        const size_t exact = std::clamp(weights_->exact.size(), first, last);
        const size_t settled = board.settled_count;
        board.start<Simd>(width, open, count);
        count =
            walk<Simd>(ExactRows(*weights_, keys, board), width, first, exact, open, count, board);
        count =
            walk<Simd>(GroupedRows(*weights_, keys, board), width, exact, last, open, count, board);
        board.finish<Simd>(width, settled, open, count);
      });
    });
    return count;
  }

 private:
  template <class Simd, class Rows, class Width>
  DYNFEAT_INLINE size_t walk(Rows rows, Width width, size_t first, size_t last, u32* open,
                             size_t count, Scoreboard& board) const {
    for (size_t stage = first, end = 0; stage < last && count > 0; stage = end) {
      end = margins_.round_end(stage, last, count * Rows::kTemplates);
      const size_t most = Rows::most_decisions(end - stage);
      u32* kept = open;
      for (size_t done = 0; done < count; done += most) {
        const std::span<const u32> some(open + done, (std::min)(most, count - done));
        if (end - stage == 1) {
          round<Simd>(rows, width, stage, std::integral_constant<size_t, 1>{}, some, board);
        } else {
          round<Simd>(rows, width, stage, end - stage, some, board);
        }
        kept += board.settle<Simd>(some, kept);
      }
      count = static_cast<size_t>(kept - open);
    }
    return count;
  }

  // The paper's loop, over stages whose rows are fetched together. Sets the board's `stops`.
  template <class Simd, class Rows, class Width, class Stages>
  DYNFEAT_INLINE void round(Rows rows, Width width, size_t first, Stages stages,
                            std::span<const u32> decisions, Scoreboard& board) const {
    rows.template fetch<Simd>(width, first, stages, decisions);
    // Local copies: a store to the scores could otherwise alias any of them.
    i16* const scores = board.scores.data();
    const i16* const margins = margins_.from(first);
    const i16 last_margin = margins[stages - 1];
    u8* const stops = board.stops.data();
    for (size_t i = 0; i < decisions.size(); ++i) {
      i16* const prefix = scores + size_t{decisions[i]} * width;
      for (size_t stage = 0;; ++stage) {
        rows.template add<Simd>(prefix, width, stage, i);
        if (stage + 1 == stages) {
          stops[i] = Simd::leads(prefix, width, last_margin) ? 1 : 0;
          break;
        }
        if (margins[stage] <= kMaxMargin && Simd::leads(prefix, width, margins[stage])) {
          stops[i] = static_cast<u8>(stages - stage);
          break;
        }
      }
    }
    board.count(*weights_, first, stages, decisions);
  }

  const Weights* weights_;
  Margins margins_;
  Isa isa_;
};

}  // namespace dynfeat::detail
