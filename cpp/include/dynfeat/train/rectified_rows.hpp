// The rectified readout's weights during training. Rows learn by AdaGrad with one accumulator each,
// and the readouts by plain gradient descent.
#pragma once

#include <cmath>

#include "dynfeat/base/huge_pages.hpp"
#include "dynfeat/cascade/rectified.hpp"
#include "dynfeat/train/learner.hpp"

namespace dynfeat::detail {

struct RectifiedShape {
  std::vector<Probes> templates;
  // A score is learned as a sum, such as of a label, its UPOS and each of its features, so that a
  // rare label learns from its kin. These are each score's summands, with its own first.
  std::vector<std::vector<u32>> summands;
  u32 hash_bits = 12;
  const RectifiedWeights* base = nullptr;
  std::vector<i32> base_scores{};  // for each score, the base's; -1 for a new one
};

class RectifiedRows {
 public:
  RectifiedRows(const LearnerSettings& settings, Random& random, const RectifiedShape& shape)
      : settings_(settings),
        index_(plan_blocks(shape), shape.templates),
        memory_(allocate_pages(index_.rows() * sizeof(Vector))),
        rows_(reinterpret_cast<Vector*>(memory_.get()), index_.rows()),
        squares_(index_.rows()),
        summands_(shape.summands),
        slopes_(stages()) {
    for (const std::vector<u32>& own : summands_) {
      if (own.empty()) fail("a score needs a summand");
      grow(seen_, size_t{std::ranges::max(own)} + 1);
    }
    readouts_.resize(stages() * seen_.size());
    biases_.resize(readouts_.size());
    gains_.resize(seen_.size(), 1);
    shape.base != nullptr ? copy(*shape.base, shape.base_scores) : randomise(random);
  }

  [[nodiscard]] size_t stages() const { return index_.stages().size(); }
  [[nodiscard]] static bool is_full() { return false; }
  static void restart_average() {}

  // A key is a row's number.
  template <class Simd>
  DYNFEAT_INLINE void find_keys(Inputs inputs, u32* keys) const {
    std::array<u32, kMostAnchors> records;
    for (size_t i = 0; i < index_.anchors(); ++i)
      records[i] = narrow(inputs.anchors[i] * inputs.cells_a_record);
    for (u32* key = keys; const StageKeys& stage : index_.stages()) {
      ByTemplate starts;
      Simd::find_rows(stage, inputs.cells, RecordStarts<1>{records.data()}, &starts);
      for (const u32 start : starts) *key++ = start / kWidth;
    }
    expect(keys);
  }

  DYNFEAT_INLINE void start(const u32* keys) {
    std::copy_n(keys, stages() * kStageTemplates, keys_.begin());
  }

  DYNFEAT_INLINE bool add(size_t stage, float dropout, Random& random) {
    if (stage + 1 < stages()) expect(&keys_[(stage + 1) * kStageTemplates]);
    if (stage == 0) disturb(dropout > 0 ? settings_.noise : 0, random);
    u64 bytes = random.next();
    Vector sum = prefix_;
    for (u32& key : keys_of(stage)) {
      key = static_cast<float>(static_cast<u8>(bytes = std::rotr(bytes, 8))) < dropout * 256 ? 0
                                                                                             : key;
      const Vector& row = rows_[key];
      for (size_t i = 0; i < kWidth; ++i) sum[i] += row[i];
    }
    for (size_t i = 0; i < kWidth; ++i) prefix_[i] = within(sum[i], -kLargest, kLargest);
    for (size_t i = 0; i < kWidth; ++i) rectified_[i] = mask_[i] * within(sum[i], 0, kLargest);
    slopes_[stage] = {};
    return true;
  }

  DYNFEAT_INLINE void score(size_t stage, std::span<const u32> labels, float* scores) {
    ++clock_;
    used_.clear();
    for (const u32 label : labels) {
      float sum = 0;
      for (const u32 summand : summands_[label]) {
        if (seen_[summand].clock != clock_) {
          const size_t at = stage * seen_.size() + summand;
          seen_[summand] = {clock_, dot(readouts_[at], rectified_) + biases_[at], 0};
          used_.push_back(summand);
        }
        sum += seen_[summand].score;
      }
      *scores++ = sum;
    }
  }

  // Of the labels that were last scored. The readout learns at once.
  DYNFEAT_INLINE void take_gradient(size_t stage, std::span<const u32> labels,
                                    const float* gradient) {
    constexpr float kWorthAnUpdate = 2e-4F;
    for (const u32 label : labels) {
      for (const u32 summand : summands_[label]) seen_[summand].gradient += *gradient;
      ++gradient;
    }
    const Vector rectified = rectified_;
    Vector slope{};
    for (const u32 summand : used_) {
      const float own = seen_[summand].gradient;
      if (std::abs(own) < kWorthAnUpdate) continue;
      const float step = settings_.readout_rate * settings_.remaining * gains_[summand] * own;
      Vector& readout = readouts_[stage * seen_.size() + summand];
      for (size_t i = 0; i < kWidth; ++i) {
        slope[i] += own * readout[i];
        readout[i] = within(readout[i] - step * rectified[i], -kLargest / 2, kLargest / 2);
      }
      biases_[stage * seen_.size() + summand] -= step;
    }
    // A sum that is too large may still fall.
    Vector& total = slopes_[stage];
    for (size_t i = 0; i < kWidth; ++i) {
      const float open = prefix_[i] < kLargest ? slope[i] : within(slope[i], 0, 1e9F);
      total[i] += prefix_[i] > 0 ? mask_[i] * open : 0;
    }
  }

  DYNFEAT_INLINE void update(size_t last) {
    Vector sum{};
    for (size_t stage = last + 1; stage-- > settings_.frozen;) {
      for (size_t i = 0; i < kWidth; ++i) sum[i] += slopes_[stage][i];
      const float square = dot(sum, sum) / kWidth,
                  rate = settings_.rates[stage] * settings_.remaining;
      if (square < 1e-8F) continue;
      for (const u32 key : keys_of(stage)) {
        if (key == 0) continue;
        const float step = rate / std::sqrt(settings_.delta + (squares_[key] += square)),
                    kept = 1 - step * settings_.l2;
        Vector& row = rows_[key];
        for (size_t i = 0; i < kWidth; ++i)
          row[i] = within(kept * row[i] - step * sum[i], -kLargest, kLargest);
      }
    }
  }

  [[nodiscard]] Section freeze() const {
    std::string readouts, rows;
    std::vector<i32> biases;
    const auto append = [](const Vector& weights, float steps, float largest, std::string& to) {
      for (const float weight : weights)
        to.push_back(static_cast<char>(to_int8(std::clamp(weight * steps, -largest, largest))));
    };
    for (const Vector& row : rows_) append(row, kRowSteps, 127, rows);
    for (size_t first = 0; first < readouts_.size(); first += seen_.size()) {
      for (const std::vector<u32>& own : summands_) {
        Vector sum{};
        float bias = 0;
        for (const u32 summand : own) {
          for (size_t i = 0; i < kWidth; ++i) sum[i] += readouts_[first + summand][i];
          bias += biases_[first + summand];
        }
        append(sum, kReadoutSteps, Readout::kLargestWeight, readouts);
        biases.push_back(static_cast<i32>(within(bias * kRowSteps * kReadoutSteps,
                                                 -Readout::kLargestBias, Readout::kLargestBias)));
      }
    }
    return RectifiedWeights::write(index_, biases, readouts, rows);
  }

  // A checkpoint has a piece for each stage, so that no copy of the whole is ever made.
  void write_state(size_t stage, ByteWriter& out) {
    for (const std::span<std::byte> bytes : state(stage))
      out.bytes.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }

  void read_state(size_t stage, ByteReader& in) {
    for (const std::span<std::byte> bytes : state(stage))
      std::memcpy(bytes.data(), in.bytes(bytes.size()).data(), bytes.size());
  }

 private:
  static constexpr size_t kWidth = kRectifiedWidth;
  static constexpr float kRowSteps = RectifiedWeights::kRowSteps,
                         kReadoutSteps = RectifiedWeights::kReadoutSteps;
  static constexpr float kLargest = 127 / kRowSteps;
  struct alignas(kCacheLine) Vector : std::array<float, kWidth> {};
  // Of a summand, for the labels that were last scored.
  struct Seen {
    u64 clock = 0;
    float score = 0, gradient = 0;
  };

  DYNFEAT_INLINE static float within(float value, float least, float most) {
    value = value > least ? value : least;
    return value < most ? value : most;
  }

  DYNFEAT_INLINE static float dot(const Vector& a, const Vector& b) {
    std::array<float, 16> sums;
#pragma GCC unroll 1
    for (size_t i = 0; i < 16; ++i)
      sums[i] =
          (a[i] * b[i] + a[i + 16] * b[i + 16]) + (a[i + 32] * b[i + 32] + a[i + 48] * b[i + 48]);
    std::array<float, 4> fewer;
#pragma GCC unroll 1
    for (size_t i = 0; i < 4; ++i)
      fewer[i] = (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
    return (fewer[0] + fewer[2]) + (fewer[1] + fewer[3]);
  }

  // The prefix starts from a little noise, and some of its sums are dropped.
  DYNFEAT_INLINE void disturb(float noise, Random& random) {
    constexpr float kMostDropped = 0.15F, kLargestStart = 0.87F;
    prefix_ = {};
    mask_.fill(1);
    if (noise == 0) return;
    std::array<u64, kWidth / 4> words;
    for (u64& word : words) word = random.next();
    const auto bytes = std::bit_cast<std::array<u8, 2 * kWidth>>(words);
    const float dropped = kMostDropped * noise, kept = 1 / (1 - dropped);
    for (size_t i = 0; i < kWidth; ++i) {
      prefix_[i] = noise * kLargestStart * (static_cast<float>(bytes[i]) / 127.5F - 1);
      mask_[i] = static_cast<float>(bytes[kWidth + i]) < dropped * 256 ? 0 : kept;
    }
  }

  // One attribute has a row for each value. Several have one for each combination if dropping the
  // rarer half of their values makes that few enough, and are otherwise hashed.
  static std::vector<RowIndex::Block> plan_blocks(const RectifiedShape& shape) {
    constexpr u32 kMostValues = 20000;
    std::vector<RowIndex::Block> blocks;
    for (const Probes& probes : shape.templates) {
      RowIndex::Block block;
      for (const Probe& probe : probes)
        block.limits.push_back((std::min)(probe.values, kMostValues) - 1);
      while (probes.size() > 1 && block.rows() > 1U << shape.hash_bits) {
        const auto largest = std::ranges::max_element(block.limits);
        --*largest;
        if (2 * *largest < probes[static_cast<size_t>(largest - block.limits.begin())].values ||
            *largest < 8)
          block = {std::vector<u32>(probes.size(), RowIndex::kLargestLimit), shape.hash_bits};
      }
      const bool keeps_shape = shape.base != nullptr && probes.size() != 1;
      blocks.push_back(keeps_shape ? shape.base->index().blocks().at(blocks.size()) : block);
    }
    return blocks;
  }

  // Sums must start above zero to learn. A block of pairs gives each unit some decisions where it
  // is.
  void randomise(Random& random) {
    const auto scatter = [&random](Vector& weights, float size) {
      for (float& weight : weights) weight = size * random.normal();
    };
    size_t chosen = 0;
    const auto fitness = [this](size_t number) {
      const RowIndex::Block& block = index_.blocks()[number];
      return std::pair(block.hash_bits == 0 && block.limits.size() > 1,
                       block.limits.size() > 1 ? block.rows() : 0);
    };
    for (size_t number = 0; number < (std::min)(index_.blocks().size(), kStageTemplates); ++number)
      chosen = fitness(number) > fitness(chosen) ? number : chosen;
    for (Vector& row : rows_.subspan(index_.first_row(chosen), index_.blocks()[chosen].rows()))
      scatter(row, 0.1F);
    for (const std::vector<u32>& own : summands_) {
      if (own.size() == 1) scatter(readouts_[own[0]], 0.2F);
      for (size_t i = 1; i < own.size(); ++i) scatter(readouts_[own[i]], i == 1 ? 0.13F : 0.08F);
    }
    for (size_t at = seen_.size(); at < readouts_.size(); ++at)
      readouts_[at] = readouts_[at - seen_.size()];
  }

  // A value that is new starts with the row for unknown ones, and learns freely.
  void copy(const RectifiedWeights& base, const std::vector<i32>& base_scores) {
    const auto load_row = [](const i8* weights, float steps, Vector& to) {
      for (float& weight : to) weight = static_cast<float>(*weights++) / steps;
    };
    for (size_t number = 0; number < index_.blocks().size(); ++number) {
      const u64 had = base.index().blocks().at(number).rows(), has = index_.blocks()[number].rows();
      for (u64 i = 0, first = index_.first_row(number); i < has; ++i) {
        load_row(base.rows() + (base.index().first_row(number) + (std::min)(i, had - 1)) * kWidth,
                 kRowSteps, rows_[first + i]);
        // One attribute's values are in order of frequency, and the base saw less of a rare one.
        const bool is_ranked = index_.blocks()[number].limits.size() == 1 && i + 1 < has;
        const float seen = is_ranked ? (std::min)(1.0F, 30 / static_cast<float>(i + 1)) : 1;
        squares_[first + i] =
            i + 1 < had || i + 1 == has ? seen * settings_.inertia * settings_.inertia : 0;
      }
    }
    // A new label has to catch up with the base's, whose readouts are held as its rows are.
    constexpr float kCatchingUp = 64, kLeastInertia = 2;
    const float held = kLeastInertia / (std::max)(settings_.inertia, kLeastInertia);
    std::ranges::fill(gains_, kCatchingUp);
    for (size_t stage = 0; stage < stages(); ++stage) {
      for (size_t score = 0; score < summands_.size(); ++score) {
        const auto old = static_cast<size_t>(base_scores.at(score)),
                   at = stage * seen_.size() + summands_[score][0];
        if (old >= base.scores()) continue;
        for (const u32 summand : summands_[score]) gains_[summand] = held;
        load_row(base.readout(stage).rows + old * kWidth, kReadoutSteps, readouts_[at]);
        biases_[at] =
            static_cast<float>(base.readout(stage).biases[old]) / (kRowSteps * kReadoutSteps);
      }
    }
  }

  DYNFEAT_INLINE std::span<u32, kStageTemplates> keys_of(size_t stage) {
    return std::span<u32, kStageTemplates>(&keys_[stage * kStageTemplates], kStageTemplates);
  }

  // Asks for one stage's rows.
  DYNFEAT_INLINE void expect(const u32* keys) const {
    for (const u32 key : std::span(keys, kStageTemplates)) {
      for (size_t i = 0; i < kWidth; i += kCacheLine / sizeof(float)) prefetch(&rows_[key][i]);
    }
  }

  std::array<std::span<std::byte>, 4> state(size_t stage) {
    if (stage >= stages()) fail("there is no stage ", stage);
    const size_t first = index_.first_row(stage * kStageTemplates), count = seen_.size();
    const size_t rows =
        (stage + 1 < stages() ? index_.first_row((stage + 1) * kStageTemplates) : index_.rows()) -
        first;
    return {std::as_writable_bytes(rows_.subspan(first, rows)),
            std::as_writable_bytes(std::span(squares_).subspan(first, rows)),
            std::as_writable_bytes(std::span(readouts_).subspan(stage * count, count)),
            std::as_writable_bytes(std::span(biases_).subspan(stage * count, count))};
  }

  const LearnerSettings& settings_;
  RowIndex index_;
  std::shared_ptr<char> memory_;
  std::span<Vector> rows_;
  std::vector<float> squares_;
  std::vector<std::vector<u32>> summands_;
  // By stage, and then by summand.
  std::vector<Vector> readouts_;
  std::vector<float> biases_;
  std::vector<float> gains_;  // by summand: of its readout's rate
  // Of the present example. A key that is dropped becomes 0, the row of zeros.
  std::array<u32, kMaxTemplates> keys_{};
  Vector prefix_{}, mask_{}, rectified_{};
  std::vector<Vector> slopes_;  // by stage: the gradient of its loss on the prefix
  std::vector<Seen> seen_;
  std::vector<u32> used_;
  u64 clock_ = 0;
};

}  // namespace dynfeat::detail
