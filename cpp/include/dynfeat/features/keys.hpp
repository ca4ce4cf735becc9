// The one extractor: from records to integer keys, for training and for prediction.
#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "dynfeat/features/featurizer.hpp"

namespace dynfeat::detail {

// The number of sentences that the parser works on at once.
inline constexpr u32 kParsesAtOnce = 256;

// A template, resolved against a record layout.
struct Probes {
  struct Probe {
    u32 anchors;  // where this anchor's array starts among all of them
    i32 cell;     // from the anchor's first cell
  };
  std::array<Probe, kMaxAtoms + 1> probes{};
  u32 count = 0;
  bool one_anchor = true;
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
      probes.probes[probes.count++] = {atom.anchor * kParsesAtOnce,
                                       atom.offset * static_cast<i32>(featurizer.width()) + cell};
      probes.one_anchor =
          probes.one_anchor && probes.probes[0].anchors == atom.anchor * kParsesAtOnce;
    };
    for (const Atom& atom : feature.atoms) add(atom);
    if (by_question) add({"question"});
  }
  return resolved;
}

// anchors[a * kParsesAtOnce + d] is the first cell of the word that anchor a names in decision d.
// A labeller has one anchor, so its decisions may be any number.
class Keys {
 public:
  Keys(const std::vector<Probes>& templates, const u32* cells, const u32* anchors)
      : templates_(templates.data()), size_(templates.size()), cells_(cells), anchors_(anchors) {}

 private:
  using Loop = void (*)(const Keys&, const Probes&, const PerfectTable&, std::span<const u32>,
                        Lookups&, size_t);

  template <bool OneAnchor, size_t... I>
  static constexpr Loop loop(std::index_sequence<I...> /*atoms*/) {
    return [](const Keys& self, const Probes& feature, const PerfectTable& table,
              std::span<const u32> decisions, Lookups& lookups, size_t first) {
      const PerfectTable block = table;
      [[maybe_unused]] const std::array<const u32*, sizeof...(I)> cells{
          (self.cells_ + feature.probes[I].cell)...},
          anchors{(self.anchors_ + feature.probes[I].anchors)...};
      // Hidden from the compiler, which would spend an instruction a use on each constant.
      [[maybe_unused]] const std::array<u64, sizeof...(I)> multipliers{hidden(kMultipliers[I])...};
      const u32* const end = decisions.data() + decisions.size();
      u64* const keys_end = &lookups.keys[first] + decisions.size();
      const char** const rows_end = &lookups.rows[first] + decisions.size();
      for (auto i = -std::ssize(decisions); i != 0; ++i) {
        [[maybe_unused]] const u32 decision = end[i];
        const u64 key =
            (u64{0} + ... + (cells[I][anchors[OneAnchor ? 0 : I][decision]] * multipliers[I]));
        keys_end[i] = key;
        prefetch(rows_end[i] = block.bucket(key));
      }
    };
  }

 public:
  // Gives each decision its key and bucket, from `first` on. The same for every row width and
  // instruction set, so it is compiled once.
  DYNFEAT_INLINE void look_up(size_t stage, const PerfectTable& block, const u32* decisions,
                              size_t count, Lookups& lookups, size_t first) const {
    static constexpr auto kLoops = []<size_t... Atoms>(std::index_sequence<Atoms...>) {
      return std::array{std::array{loop<false>(std::make_index_sequence<Atoms>{}),
                                   loop<true>(std::make_index_sequence<Atoms>{})}...};
    }(std::make_index_sequence<kMaxAtoms + 2>{});
    const Probes& feature = templates_[stage];
    kLoops[feature.count][feature.one_anchor ? 1 : 0](*this, feature, block, {decisions, count},
                                                      lookups, first);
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
    return anchors_[number * kParsesAtOnce + decision];
  }

 private:
  // The values are hashes already, so a weighted sum mixes them enough. Part of the model format.
  static constexpr std::array<u64, kMaxAtoms + 1> kMultipliers{
      scramble(1) | 1, scramble(2) | 1, scramble(3) | 1, scramble(4) | 1,
      scramble(5) | 1, scramble(6) | 1, scramble(7) | 1, scramble(8) | 1};

  const Probes* templates_;
  size_t size_;
  const u32* cells_;
  const u32* anchors_;
};

}  // namespace dynfeat::detail
