// The one extractor: from records to integer keys, for training and for prediction.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "dynfeat/features/featurizer.hpp"

namespace dynfeat::detail {

// The number of sentences that the parser works on at once.
inline constexpr u32 kParserLanes = 128;

// A template, resolved against a record layout.
struct Probes {
  struct Probe {
    u32 anchors;  // where this anchor's array starts among all of them
    i32 cell;     // from the anchor's first cell
  };
  std::array<Probe, kMaxAtoms + 1> probes{};
  u32 count = 0;
};

// With `by_question`, every key also holds the `question` cell of anchor 0, so that one set of
// weights can serve decisions whose lanes mean different things.
inline std::vector<Probes> resolve(const std::vector<Template>& templates,
                                   const Featurizer& featurizer, bool by_question) {
  std::vector<Probes> resolved;
  for (const Template& feature : templates) {
    Probes& probes = resolved.emplace_back();
    const auto add = [&](const Atom& atom) {
      const auto cell = static_cast<i32>(featurizer.column(atom.attribute));
      probes.probes[probes.count++] = {atom.anchor * kParserLanes,
                                       atom.offset * static_cast<i32>(featurizer.width()) + cell};
    };
    for (const Atom& atom : feature.atoms) add(atom);
    if (by_question) add({"question"});
  }
  return resolved;
}

// anchors[a * kParserLanes + d] is the first cell of the word that anchor a names in decision d.
// A labeller has one anchor, so its decisions may be any number.
class Keys {
 public:
  Keys(const std::vector<Probes>& templates, const u32* cells, const u32* anchors)
      : templates_(templates.data()), size_(templates.size()), cells_(cells), anchors_(anchors) {}

  template <class Use>
  DYNFEAT_INLINE void each(size_t stage, const u32* decisions, size_t count, const Use& use) const {
    const Probes& feature = templates_[stage];
    switch (feature.count) {
      case 1:
        return each(feature, decisions, count, use, std::make_index_sequence<1>{});
      case 2:
        return each(feature, decisions, count, use, std::make_index_sequence<2>{});
      case 3:
        return each(feature, decisions, count, use, std::make_index_sequence<3>{});
      case 4:
        return each(feature, decisions, count, use, std::make_index_sequence<4>{});
      case 5:
        return each(feature, decisions, count, use, std::make_index_sequence<5>{});
      default:
        for (size_t i = 0; i < count; ++i) use(decisions[i], key(stage, decisions[i]));
    }
  }

  [[nodiscard]] DYNFEAT_INLINE u64 key(size_t stage, u32 decision) const {
    const Probes& feature = templates_[stage];
    u64 sum = 0;
    for (u32 i = 0; i < feature.count; ++i) {
      const Probes::Probe probe = feature.probes[i];
      sum += (cells_ + probe.cell)[anchors_[probe.anchors + decision]] * kMultipliers[i];
    }
    return sum;
  }

  void all(u32 decision, u64* keys) const {
    for (size_t stage = 0; stage < size_; ++stage) keys[stage] = key(stage, decision);
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] u32 anchor(u32 number, u32 decision) const {
    return anchors_[number * kParserLanes + decision];
  }

 private:
  // The values are hashes already, so a weighted sum mixes them enough. Part of the model format.
  static constexpr std::array<u64, kMaxAtoms + 1> kMultipliers{
      scramble(1) | 1, scramble(2) | 1, scramble(3) | 1, scramble(4) | 1,
      scramble(5) | 1, scramble(6) | 1, scramble(7) | 1, scramble(8) | 1};

  template <class Use, size_t... I>
  DYNFEAT_INLINE void each(const Probes& feature, const u32* decisions, size_t count,
                           const Use& use, std::index_sequence<I...> /*atoms*/) const {
    const std::array<const u32*, sizeof...(I)> cells{(cells_ + feature.probes[I].cell)...};
    const std::array<const u32*, sizeof...(I)> anchors{(anchors_ + feature.probes[I].anchors)...};
    for (size_t i = 0; i < count; ++i) {
      const u32 decision = decisions[i];
      use(decision, ((cells[I][anchors[I][decision]] * kMultipliers[I]) + ...));
    }
  }

  const Probes* templates_;
  size_t size_;
  const u32* cells_;
  const u32* anchors_;
};

}  // namespace dynfeat::detail
