// One step of the rectified learner, against finite differences of its loss.
#include <iostream>
#include <random>

#include "dynfeat/train/rectified_rows.hpp"

using namespace dynfeat;
using namespace dynfeat::detail;

namespace {

constexpr size_t kStages = 2, kValues = 3, kWidth = 64, kSummands = 5, kRight = 1;
constexpr size_t kLabels[3][2]{{0, 3}, {1, 3}, {2, 4}};
constexpr float kPrefixWeight = 0.3F, kStep = 1e-3F;

// As a checkpoint has it.
struct Stage {
  float rows[kStageTemplates][kValues][kWidth], squares[kStageTemplates][kValues];
  float readouts[kSummands][kWidth], biases[kSummands];
};
using Weights = std::array<std::array<float, sizeof(Stage) / sizeof(float)>, kStages>;
using Cells = std::array<u16, (kStages + 1) * kStageTemplates>;

double loss(const Weights& weights, const Cells& cells) {
  double total = 0;
  std::array<double, kWidth> prefix{};
  for (size_t number = 0; number < kStages; ++number) {
    const auto stage = std::bit_cast<Stage>(weights[number]);
    for (size_t i = 0; i < kStageTemplates * kWidth; ++i)
      prefix[i % kWidth] +=
          stage.rows[i / kWidth][cells[number * kStageTemplates + i / kWidth]][i % kWidth];
    std::array<double, 3> scores{};
    for (size_t label = 0; label < scores.size(); ++label) {
      for (const size_t summand : kLabels[label]) {
        scores[label] += stage.biases[summand];
        for (size_t i = 0; i < kWidth; ++i)
          scores[label] += stage.readouts[summand][i] * std::max(prefix[i], 0.0);
      }
    }
    const double own =
        std::log(std::exp(scores[0]) + std::exp(scores[1]) + std::exp(scores[2])) - scores[kRight];
    total += own * (number + 1 < kStages ? kPrefixWeight : 1);
  }
  return total;
}

Weights after_a_step(Weights weights, const Cells& cells) {
  LearnerSettings settings;
  settings.margin = 1000;
  settings.delta = 1e6;  // so that AdaGrad's sums do not count
  settings.rates.assign(kStages, 1000 * kStep);
  settings.readout_rate = kStep;
  settings.prefix_weights.assign(kStages, kPrefixWeight);
  settings.temperatures.assign(kStages, 1);
  RectifiedShape shape;
  for (i32 cell = 0; cell < i32{kStages * kStageTemplates}; ++cell)
    shape.templates.push_back({{0, cell, kValues}});
  for (const auto [own, shared] : kLabels) shape.summands.push_back({narrow(own), narrow(shared)});
  LearnerOf<RectifiedRows> learner(settings, 0, shape);
  for (size_t stage = 0; stage < kStages; ++stage) {
    ByteReader in({1, {reinterpret_cast<const char*>(&weights[stage]), sizeof(Stage)}}, "state");
    learner.rows.read_state(stage, in);
  }
  const std::array<u32, kMostAnchors> anchors{};
  Example example{};
  learner.find_keys({cells.data(), cells.size(), anchors.data()}, example);
  example.question.ask(std::array{0U, 1U, 2U}, std::array{narrow(kRight)});
  learner.learn(example);
  for (size_t stage = 0; stage < kStages; ++stage) {
    ByteWriter out;
    learner.rows.write_state(stage, out);
    std::memcpy(&weights[stage], out.bytes.data(), sizeof(Stage));
  }
  return weights;
}

}  // namespace

int main() try {
  std::mt19937 random(0);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  Cells cells{};
  for (u16& cell : cells) cell = static_cast<u16>(random() % kValues);
  Weights weights;
  for (auto& stage : weights) {
    for (float& weight : stage) weight = static_cast<float>(random() % 100003) / 250000 - 0.19F;
  }
  const Weights after = after_a_step(weights, cells);
  constexpr size_t kSquares = offsetof(Stage, squares) / sizeof(float),
                   kReadouts = offsetof(Stage, readouts) / sizeof(float);
  size_t moved = 0, wrong = 0;
  for (size_t stage = 0; stage < kStages; ++stage) {
    for (size_t i = 0; i < weights[stage].size(); ++i) {
      if (kSquares <= i && i < kReadouts) continue;
      Weights nudged = weights;
      const float nudge = (nudged[stage][i] += 1e-5F) - weights[stage][i];
      const double slope = (loss(nudged, cells) - loss(weights, cells)) / nudge;
      moved += std::abs(slope) > 0.01 ? 1U : 0U;
      wrong += std::abs((weights[stage][i] - after[stage][i]) / kStep - slope) > 5e-4 ? 1U : 0U;
    }
  }
  std::cout << moved << " " << wrong << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
