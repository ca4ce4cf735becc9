// Dynamic feature selection (Strubell, Vilnis, Silverstein and McCallum, 2015):
//
//   for each template i, in order:
//     compute its feature, and add the feature's row to the prefix score P
//     if the best legal label in P leads the second by the margin m:
//       stop: later templates are never computed
//   predict the best label in P
//
// A whole batch of decisions takes each step together, so that their cache misses overlap.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "dynfeat/linear/scoreboard.hpp"
#include "dynfeat/linear/weights.hpp"
#include "dynfeat/simd/dispatch.hpp"

namespace dynfeat::detail {

// A margin is on the scale of the weights. Larger ones than this are not tested at all.
inline constexpr i16 kMaxMargin = 16000;
inline constexpr i16 kNeverStop = 32767;

class Cascade {
 public:
  // One margin for each prefix.
  Cascade(Weights weights, std::vector<i16> margins, Isa isa)
      : weights_(std::move(weights)), margins_(std::move(margins)), isa_(isa) {
    for (i16& margin : margins_) margin = margin > kMaxMargin ? kNeverStop : margin;
    margins_.back() = 0;
  }

  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] size_t size() const { return margins_.size(); }
  [[nodiscard]] size_t width() const { return weights_.width; }
  [[nodiscard]] i16 margin(size_t stage) const { return margins_[stage]; }

  // Takes the open decisions through templates [first, last). Those that settle join the board's
  // list; the others stay in `open`, in order, and their number is returned.
  // keys.look_up(template, its block, decisions, ...) gives each decision its key and bucket.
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
  static constexpr size_t kLongestRound = 8, kMissesInFlight = 32;

  [[nodiscard]] bool tests(size_t stage) const { return margins_[stage] <= kMaxMargin; }

  // A round is the templates whose rows are fetched together: those up to the next margin. A few
  // decisions have too few cache misses to overlap, so they fetch further, and further still once
  // they have proved hard; a row that is not reached is never added.
  [[nodiscard]] size_t round_end(size_t stage, size_t last, size_t count) const {
    last = (std::min)(last, stage + kLongestRound);
    size_t end = stage + 1;
    while (end < last &&
           (!tests(end - 1) || ((end - stage) * count < kMissesInFlight && end < 2 * stage + 5)))
      ++end;
    return end;
  }

  // The decisions that go on, and those that have settled.
  struct Lists {
    u32* open;
    u32* settled;
    size_t rows_read;
  };

  // A row is two reads away: its bucket, then itself. All the buckets are asked for before any is
  // used, so that their cache misses overlap. Each template's lookups start `plane` after the last.
  template <class Simd, class Width, class Keys>
  DYNFEAT_INLINE void fetch(Width width, size_t first, size_t templates, const Keys& keys,
                            const u32* decisions, size_t count, size_t plane,
                            Lookups& lookups) const {
    for (size_t t = 0; t < templates; ++t)
      keys.look_up(first + t, weights_.blocks[first + t], decisions, count, lookups, t * plane);
    for (size_t t = 0; t < templates; ++t) {
      Simd::find_rows(weights_.blocks[first + t], &lookups.keys[t * plane],
                      &lookups.rows[t * plane], count, kZeroRow.data(),
                      [width](const char* row) DYNFEAT_INLINE_LAMBDA { prefetch_row(row, width); });
    }
    if (!weights_.added.empty()) prefer_added_rows(first, templates, count, plane, lookups);
  }

  DYNFEAT_NOINLINE void prefer_added_rows(size_t first, size_t templates, size_t count,
                                          size_t plane, Lookups& lookups) const {
    for (size_t t = 0; t < templates; ++t) {
      for (size_t at = t * plane; at < t * plane + count; ++at)
        lookups.rows[at] = weights_.added_row(first + t, lookups.keys[at], lookups.rows[at]);
    }
  }

  template <class Simd, class Width, class Templates, class Keys>
  DYNFEAT_INLINE void round(Width width, size_t first, Templates templates, const Keys& keys,
                            const u32* decisions, size_t count, Scoreboard& board,
                            Lists& lists) const {
    const size_t plane = count + Lookups::kSlack;
    const Lookups& lookups = board.lookups;
    fetch<Simd>(width, first, templates, keys, decisions, count, plane, board.lookups);

    // Local copies: a store to the scores could otherwise alias any of them.
    i16* const scores = board.scores.data();
    const i16* const margins = &margins_[first];
    const i16 last_margin = margins[templates - 1];
    // For each decision: 0 to go on, or one more than the number of rows that it left unread.
    u8* const stops = board.stops.data();
    for (size_t i = 0; i < count; ++i) {
      i16* const prefix = scores + size_t{decisions[i]} * width;
      for (size_t at = i, read = 1;; at += plane, ++read) {
        Simd::add(prefix, prefix,
                  row_or_zeros(lookups.rows[at], width, fingerprint(lookups.keys[at])), width);
        if (read == templates) {
          stops[i] = Simd::leads(prefix, width, last_margin) ? 1 : 0;
          break;
        }
        if (margins[read - 1] <= kMaxMargin && Simd::leads(prefix, width, margins[read - 1])) {
          stops[i] = static_cast<u8>(templates - read + 1);
          break;
        }
      }
    }
    lists.rows_read += count * templates;
    for (size_t i = 0; (templates != 1 || board.counts_templates) && i < count; ++i) {
      const size_t unread = stops[i] - opaque(stops[i] != 0);
      board.templates_read[decisions[i]] = static_cast<u8>(first + templates - unread);
      lists.rows_read -= unread;
    }
    // In a loop of its own: a store whose place hangs on a test would hold up the next row's loads.
    const size_t stopped = Simd::part(decisions, stops, count, lists.open, lists.settled);
    lists.open += count - stopped;
    lists.settled += stopped;
  }

  template <class Simd, class Width, class Keys>
  DYNFEAT_INLINE size_t walk(Width width, size_t first, size_t last, const Keys& keys, u32* open,
                             size_t count, Scoreboard& board) const {
    i16* const scores = board.scores.data();
    const i16** const from = board.from.data();
    u32* const first_settled = board.settled.data() + board.settled_count;
    Lists lists{open, first_settled, 0};

    for (size_t i = 0; i < count; ++i) {
      Simd::add(scores + size_t{open[i]} * width, from[open[i]],
                reinterpret_cast<const i8*>(kZeroRow.data()), width);
    }
    for (size_t stage = first, end = 0; stage < last && count > 0; stage = end) {
      end = round_end(stage, last, count);
      const size_t most = Lookups::kMost / std::bit_ceil(end - stage) - Lookups::kSlack;
      lists.open = open;
      for (size_t done = 0; done < count; done += most) {
        const size_t some = (std::min)(most, count - done);
        if (end - stage == 1) {
          round<Simd>(width, stage, std::integral_constant<size_t, 1>{}, keys, open + done, some,
                      board, lists);
        } else {
          round<Simd>(width, stage, end - stage, keys, open + done, some, board, lists);
        }
      }
      count = static_cast<size_t>(lists.open - open);
    }

    u32* best = board.best.data() + board.settled_count;
    for (const u32* decision = first_settled; decision != lists.settled; ++decision) {
      *best++ = Simd::best(scores + size_t{*decision} * width, width);
    }
    for (size_t i = 0; i < count; ++i) from[open[i]] = scores + size_t{open[i]} * width;
    board.settled_count += static_cast<size_t>(lists.settled - first_settled);
    board.tally.templates += lists.rows_read;
    board.tally.rows += lists.rows_read;
    return count;
  }

  Weights weights_;
  std::vector<i16> margins_;
  Isa isa_;
};

}  // namespace dynfeat::detail
