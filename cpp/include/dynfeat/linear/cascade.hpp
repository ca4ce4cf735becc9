// Dynamic feature selection (Strubell, Vilnis, Silverstein and McCallum, 2015):
//
//   for each template i, in order:
//     compute its feature, and add the feature's row to the prefix score P
//     if the best legal label in P leads the second by the margin m:
//       stop: later templates are never computed
//   predict the best label in P
//
// Memory latency is the cost, so a whole batch of decisions takes each step together.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "dynfeat/linear/scoreboard.hpp"
#include "dynfeat/linear/weights.hpp"
#include "dynfeat/simd/dispatch.hpp"

namespace dynfeat::detail {

// A margin is in units of the weights. Larger ones than this are not tested at all.
inline constexpr i16 kMaxMargin = 16000;
inline constexpr i16 kNeverStop = 32767;

class Cascade {
 public:
  // One margin for each prefix.
  Cascade(Weights weights, std::vector<i16> margins, Isa isa)
      : weights_(std::move(weights)), margins_(std::move(margins)), isa_(isa) {
    margins_.back() = 0;
  }

  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] size_t size() const { return margins_.size(); }
  [[nodiscard]] size_t width() const { return weights_.width; }
  [[nodiscard]] i16 margin(size_t stage) const { return margins_[stage]; }

  // Takes the open decisions through templates [first, last). Those that settle join the board's
  // list; the others stay in `open`, in order, and their number is returned.
  // keys.each(template, decisions, count, f) calls f(decision, its key) for each.
  template <class Keys>
  size_t walk(size_t first, size_t last, const Keys& keys, u32* open, size_t count,
              Scoreboard& board) const {
    if (count == 0 || first == last) return count;
    const auto with_width = [&](auto width) {
      dispatch(isa_, [&]<class Simd>(Simd) DYNFEAT_INLINE_LAMBDA {
        count = walk<Simd>(width, first, last, keys, open, count, board);
      });
    };
    switch (width()) {
      case 8:
        with_width(std::integral_constant<size_t, 8>{});
        break;
      case 16:
        with_width(std::integral_constant<size_t, 16>{});
        break;
      case 32:
        with_width(std::integral_constant<size_t, 32>{});
        break;
      case 64:
        with_width(std::integral_constant<size_t, 64>{});
        break;
      default:
        with_width(width());
    }
    return count;
  }

 private:
  // How many templates to fetch at once. A few decisions have too few misses to overlap, so they
  // fetch ahead, and further once they have proved hard; a row that is not reached is never added.
  static size_t reach(size_t stage, size_t count) {
    constexpr size_t kMissesInFlight = 48;
    if (count * 2 > kMissesInFlight) return 1;
    return (std::min)({narrow(kMissesInFlight) / narrow(count), narrow(stage + 3),
                       narrow(Scoreboard::kStagesAhead)});
  }

  // A row is two reads away: its bucket, then itself. Each is asked for by the whole batch before
  // any is used, so that the cache misses overlap.
  template <class Width, class Keys>
  DYNFEAT_INLINE void fetch(Width width, size_t first, size_t last, const Keys& keys,
                            const u32* open, size_t count, Scoreboard& board) const {
    for (size_t stage = first; stage < last; ++stage) {
      const PerfectTable block = weights_.blocks[stage];
      Scoreboard::Fetch* const fetches = board.fetches(stage - first);
      keys.each(stage, open, count, [&](u32 decision, u64 key) DYNFEAT_INLINE_LAMBDA {
        const char* bucket = block.bucket(key);
        prefetch(bucket);
        fetches[decision] = {bucket, key};
      });
    }
    for (size_t stage = first; stage < last; ++stage) {
      const PerfectTable block = weights_.blocks[stage];
      Scoreboard::Fetch* const fetches = board.fetches(stage - first);
      for (size_t i = 0; i < count; ++i) {
        Scoreboard::Fetch& wanted = fetches[open[i]];
        wanted.row = block.candidate(wanted.key, wanted.row, width, kZeroRow.data());
        prefetch(wanted.row);
      }
    }
  }

  template <class Simd, class Width, class Keys>
  DYNFEAT_INLINE size_t walk(Width width, size_t first, size_t last, const Keys& keys, u32* open,
                             size_t count, Scoreboard& board) const {
    // Local pointers: a store through one of them could otherwise alias the board itself.
    i16* const scores = board.scores.data();
    const i16** const from = board.from.data();
    u32* const first_settled = board.settled.data() + board.settled_count;
    u32* settled = first_settled;
    size_t rows_read = 0;

    for (size_t i = 0; i < count; ++i) {
      Simd::add(scores + size_t{open[i]} * width, from[open[i]],
                reinterpret_cast<const i8*>(kZeroRow.data()), width);
    }
    for (size_t stage = first, fetched_from = first, fetched = first; stage < last && count > 0;
         ++stage) {
      if (stage == fetched) {
        fetched_from = stage;
        fetched = (std::min)(last, stage + reach(stage, count));
        fetch(width, stage, fetched, keys, open, count, board);
      }
      rows_read += count;

      const Scoreboard::Fetch* const fetches = board.fetches(stage - fetched_from);
      const auto add_row = [&](u32 decision) DYNFEAT_INLINE_LAMBDA {
        i16* prefix = scores + size_t{decision} * width;
        Simd::add(prefix, prefix,
                  row_or_zeros(fetches[decision].row, width, fingerprint(fetches[decision].key)),
                  width);
        return prefix;
      };
      const i16 margin = margins_[stage];
      if (margin > kMaxMargin) {
        for (size_t i = 0; i < count; ++i) add_row(open[i]);
        continue;
      }
      // Each decision is written to both lists and kept in one: no branch to mispredict.
      size_t still_open = 0;
      const u32* const settled_before = settled;
      for (size_t i = 0; i < count; ++i) {
        const u32 decision = open[i];
        const size_t stops = opaque(Simd::leads(add_row(decision), width, margin));
        open[still_open] = decision;
        *settled = decision;
        still_open += 1 - stops;
        settled += stops;
      }
      count = still_open;
      for (const u32* decision = settled_before; board.counts_templates && decision != settled;
           ++decision) {
        board.templates_read[*decision] = static_cast<u8>(stage + 1);
      }
    }

    u32* best = board.best.data() + board.settled_count;
    for (const u32* decision = first_settled; decision != settled; ++decision) {
      *best++ = Simd::best(scores + size_t{*decision} * width, width);
    }
    for (size_t i = 0; i < count; ++i) from[open[i]] = scores + size_t{open[i]} * width;
    board.settled_count += static_cast<size_t>(settled - first_settled);
    board.tally.templates += rows_read;
    board.tally.rows += rows_read;
    return count;
  }

  Weights weights_;
  std::vector<i16> margins_;
  Isa isa_;
};

}  // namespace dynfeat::detail
