// A cascade's weights, with either readout.
#pragma once

#include <variant>

#include "dynfeat/cascade/linear.hpp"
#include "dynfeat/cascade/rectified.hpp"

namespace dynfeat::detail {

class Weights {
 public:
  explicit Weights(std::variant<LinearWeights, RectifiedWeights> own) : own_(std::move(own)) {}

  // Calls use(weights), as their own type.
  template <class Use>
  decltype(auto) visit(const Use& use) const {
    return linear() != nullptr ? use(*linear()) : use(*rectified());
  }

  [[nodiscard]] const LinearWeights* linear() const { return std::get_if<LinearWeights>(&own_); }
  [[nodiscard]] const RectifiedWeights* rectified() const {
    return std::get_if<RectifiedWeights>(&own_);
  }

  [[nodiscard]] size_t scores() const {
    return visit([](const auto& own) { return own.scores(); });
  }
  [[nodiscard]] size_t stages() const {
    return visit([](const auto& own) { return own.stages(); });
  }
  [[nodiscard]] size_t templates_within(size_t stages) const {
    return visit([=](const auto& own) { return own.templates_within(stages); });
  }
  [[nodiscard]] float unit(size_t stage) const {
    return visit([=](const auto& own) { return own.unit(stage); });
  }

  // The same, with so much added to one label's log-odds.
  [[nodiscard]] Weights favouring(u32 label, double amount) const {
    return visit([=](auto copy) {
      copy.favour(label, amount);
      return Weights(std::move(copy));
    });
  }

 private:
  std::variant<LinearWeights, RectifiedWeights> own_;
};

}  // namespace dynfeat::detail
