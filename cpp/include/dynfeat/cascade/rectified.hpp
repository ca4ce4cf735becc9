// The rectified readout. A row has 64 weights whatever the labels are, and the scores after stage s
// are R_s · max(prefix, 0) + b_s. The rectifier conjoins the features, so the templates can be few
// and small enough for a cache. Eight of them make a stage. The prefix saturates at a byte's
// limits, so that a row is added by one or two instructions.
#pragma once

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/byte_writer.hpp"
#include "dynfeat/cascade/board.hpp"
#include "dynfeat/cascade/row_index.hpp"
#include "dynfeat/simd/scalar.hpp"

namespace dynfeat::detail {

class RectifiedWeights {
 public:
  // A weight of 1 in training is stored as so many steps.
  static constexpr float kRowSteps = 32, kReadoutSteps = 32;
  static constexpr i16 kLargestSum = 127;

  RectifiedWeights(ByteReader in, const std::vector<Probes>& templates) : index_(in, templates) {
    scores_ = in.between(1, 1U << 20, "an impossible number of labels");
    const std::string_view biases = in.bytes(u64{scores_} * stages() * sizeof(i32));
    for (size_t at = 0; at < biases.size(); at += sizeof(i32)) {
      const i32 bias = biases_.emplace_back(load<i32>(&biases[at]));
      in.require(-Readout::kLargestBias <= bias && bias <= Readout::kLargestBias, "a huge bias");
    }
    in.align();
    const size_t weights = biases_.size() * kRectifiedWidth;
    readouts_ = reinterpret_cast<const i8*>(in.bytes(weights).data());
    biases_.resize(biases_.size() + 3);  // four labels may be scored where there are fewer
    u8 widest = 0;
    for (const i8 weight : std::span(readouts_, weights))
      widest = (std::max)(widest, static_cast<u8>(weight + Readout::kLargestWeight));
    in.require(widest <= 2 * Readout::kLargestWeight, "a huge weight");
    has_four_rows_ = scores_ + index_.rows() >= 4;
    rows_ = reinterpret_cast<const i8*>(in.bytes(u64{index_.rows()} * kRectifiedWidth).data());
  }

  // The biases and the readouts' rows are by stage, and then by label.
  static Section write(const RowIndex& index, std::span<const i32> biases,
                       std::string_view readouts, std::string_view rows) {
    ByteWriter out;
    index.write(out);
    out.write(narrow(biases.size() / index.stages().size()));
    for (const i32 bias : biases) out.write(bias);
    out.align();
    out.bytes.append(readouts).append(rows);
    return std::move(out).section();
  }

  [[nodiscard]] size_t scores() const { return scores_; }
  [[nodiscard]] static size_t row_width() { return kRectifiedWidth; }
  [[nodiscard]] size_t stages() const { return index_.stages().size(); }
  [[nodiscard]] size_t templates_within(size_t stages) const {
    return (std::min)(stages * kStageTemplates, index_.blocks().size());
  }
  // The lead that stands for a log-odds of 1.
  [[nodiscard]] static float unit(size_t /*stage*/) { return kRowSteps * kReadoutSteps; }

  [[nodiscard]] const RowIndex& index() const { return index_; }
  [[nodiscard]] const i8* rows() const { return rows_; }
  [[nodiscard]] DYNFEAT_INLINE Readout readout(size_t stage) const {
    return {readouts_ + stage * scores_ * kRectifiedWidth, &biases_[stage * scores_]};
  }

  [[nodiscard]] const i8* row(size_t number, Inputs inputs) const {
    return rows_ + index_.row(number, inputs) * kRectifiedWidth;
  }

  [[nodiscard]] i32 score(size_t stage, const i16* prefix, u32 label) const {
    std::array<i8, kRectifiedWidth> bytes;
    for (i8& sum : bytes) sum = static_cast<i8>(*prefix++);
    return Scalar::score(bytes.data(), readout(stage), label);
  }

  // Adds to one label's log-odds.
  void favour(u32 label, double amount) {
    constexpr double kLargest = Readout::kLargestBias;
    for (size_t at = label; at < biases_.size(); at += scores_) {
      const double sum = biases_[at] + amount * static_cast<double>(unit(0));
      biases_[at] = static_cast<i32>(std::clamp(sum, -kLargest, kLargest));
    }
  }

  // The steps of the cascade's round, each for a cohort.
  template <class Simd>
  class Round;

  template <class Simd, class Use>
  DYNFEAT_INLINE void with_round(Board& board, const Use& use) const {
    grow(board.narrow_prefixes, Board::kSlots * kRectifiedWidth);
    grow(board.record_starts, Board::kSlots * round_up(board.anchors_a_decision(), 8));
    grow(board.row_starts, Board::kSlots);
    use(Round<Simd>{*this, board});
  }

 private:
  RowIndex index_;
  std::vector<i32> biases_;
  const i8 *readouts_ = nullptr, *rows_ = nullptr;
  u32 scores_ = 0;
  bool has_four_rows_ = false;  // from the last readout on
};

template <class Simd>
class RectifiedWeights::Round {
 public:
  const RectifiedWeights& weights;
  Board& board;

  DYNFEAT_INLINE void compute_keys(u32 stage, Board::Slots slots) const {
    const StageKeys& keys = weights.index_.stages()[stage];
    const Inputs inputs = board.inputs(0);
    const size_t given = board.anchors_a_decision(), kept = round_up(given, 8);
    u32* const records = board.record_starts.data();
    for (size_t i = 0; stage == 0 && i < slots.size(); ++i) {
      for (size_t first = 0; first < kept; first += 8)
        Simd::multiply_eight(inputs.anchors + slots[i] * given + first,
                             narrow(inputs.cells_a_record), records + slots[i] * kept + first);
    }
    const auto of = [&](size_t i)
                        DYNFEAT_INLINE_LAMBDA { return hidden(records + slots[i] * kept); };
    ByTemplate* const starts = starts_of(slots);
    size_t i = 0;
    const i8* const rows = weights.rows_;
    const auto ask_for = [rows](std::span<const ByTemplate> some) DYNFEAT_INLINE_LAMBDA {
      for (const ByTemplate& own : some) {
        for (const u32 start : own) prefetch(rows + start);
      }
    };
    for (; i + 4 <= slots.size(); i += 4) {
      Simd::find_rows(keys, inputs.cells, RecordStarts<4>{of(i), of(i + 1), of(i + 2), of(i + 3)},
                      starts + i);
      ask_for({hidden(starts + i), 4});
    }
    for (; i < slots.size(); ++i) {
      Simd::find_rows(keys, inputs.cells, RecordStarts<1>{of(i)}, starts + i);
      ask_for({hidden(starts + i), 1});
    }
  }

  // A key is its row's place.
  static void find_rows(u32 /*stage*/, Board::Slots /*slots*/) {}

  DYNFEAT_INLINE void add_and_test(u32 stage, Board::Slots slots, i32 margin) const {
    alignas(kCacheLine) static constexpr std::array<i8, kRectifiedWidth> kZeros{};
    const i8* const rows = weights.rows_;
    const ByTemplate* starts = starts_of(slots);
    i8* const prefixes = board.narrow_prefixes.data();
    for (const u32 slot : slots) {
      i8* const prefix = prefixes + slot * kRectifiedWidth;
      Simd::add_rows(stage == 0 ? kZeros.data() : prefix, rows, *starts++, prefix);
    }
    if (margin == kNeverStop) {
      for (const u32 slot : slots) board.stops[slot] = 0;
      return;
    }
    const bool few = (board.has_few_labels() || weights.scores_ <= 4) && weights.has_four_rows_;
    few ? test<true>(weights.readout(stage), slots, margin)
        : test<false>(weights.readout(stage), slots, margin);
  }

  // Each test has left its answer.
  static void answer(Board::Slots /*settled*/) {}

 private:
  template <bool Few>
  DYNFEAT_INLINE void test(Readout readout, Board::Slots slots, i32 margin) const {
    const i8* const prefixes = board.narrow_prefixes.data();
    Decision* const decisions = board.decisions.data();
    u32* const stops = board.stops.data();
    // Each loop is short, so that many of its turns can overlap.
    std::array<Leaders, Board::kSlots> leaders;
    for (Leaders* own = leaders.data(); const u32 slot : slots)
      *own++ = Simd::template choose<Few>(prefixes + slot * kRectifiedWidth, readout,
                                          decisions[slot].candidates);
    size_t count = 0;
    std::array<u32, Board::kSlots + 1> with_sequel;
    for (const Leaders* own = leaders.data(); const u32 slot : slots) {
      const u32 label = decisions[slot].label = decisions[slot].candidates[own->index()];
      const u32 stop = stops[slot] = own++->lead() >= margin ? 1 : 0;
      if (!Few) continue;
      with_sequel[count] = slot;
      count += stop & 6U >> label;
    }
    if (count == 0 || !decisions[slots[0]].sequels[0]) return;
    const auto sequel = [&](size_t i) DYNFEAT_INLINE_LAMBDA {
      return decisions[with_sequel[i]].sequels[decisions[with_sequel[i]].label - 1];
    };
    for (size_t i = 0; i < count; ++i)
      leaders[i] = Simd::template choose<false>(prefixes + with_sequel[i] * kRectifiedWidth,
                                                readout, sequel(i));
    for (size_t i = 0; i < count; ++i) {
      decisions[with_sequel[i]].sequel = sequel(i)[leaders[i].index()];
      stops[with_sequel[i]] = leaders[i].lead() >= margin ? 1 : 0;
    }
  }

  [[nodiscard]] DYNFEAT_INLINE ByTemplate* starts_of(Board::Slots slots) const {
    return board.row_starts.data() + (slots.data() - board.open().data());
  }
};

}  // namespace dynfeat::detail
