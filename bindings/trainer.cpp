// The trainer, and the tables of candidates that it learns with.
#include "dynfeat/train/trainer.hpp"

#include "common.hpp"
#include "dynfeat/pipeline.hpp"
#include "dynfeat/train/lemma_candidates.hpp"
#include "dynfeat/train/word_candidates.hpp"

namespace dynfeat::bindings {
namespace {

std::unique_ptr<Trainer> make_trainer(
    const Vocabularies& names, const std::vector<std::shared_ptr<Model>>& models,
    const std::map<std::string, std::pair<Learner*, RightLabels>>& given) {
  if (given.empty()) fail("there is no part to train");
  std::map<Part, PartTraining> parts;
  for (const auto& [name, own] : given) parts[part_named(name)] = {own.first, own.second};
  return std::make_unique<Trainer>(
      names, std::vector<std::shared_ptr<const Model>>(models.begin(), models.end()), parts);
}

// The shard again, with the tags that the plan gives it.
py::bytes tag_shard(const std::shared_ptr<Model>& model, const std::vector<std::string>& tasks,
                    const Vocabularies& names, std::string_view bytes) {
  std::string tagged;
  {
    const GilRelease unlocked;
    Workspace workspace;
    Shard shard = Shard::read(bytes);
    tag_words(Plan(model, {.tasks = to_tasks(tasks)}), names, workspace.detail(), shard);
    tagged = shard.write();
  }
  return tagged;
}

// For each arc: its context, by the tags that the words were given, and its relation.
Array<u32> arcs_of(std::string_view bytes, const Vocabularies& names) {
  const Shard shard = Shard::read(bytes);
  const auto word_class = [&](u32 at) {
    return Category(
               {names[tag_column(Task::upos)][shard.at(predicted_column(Task::upos), at)], {}, {}})
        .word_class();
  };
  std::vector<u32> found;
  for (size_t number = 0; number < shard.ends.size(); ++number) {
    const Span words = shard.sequence(number);
    for (u32 at = words.start; at < words.end(); ++at) {
      if (shard.at(index(Part::moves), at) < 2) continue;
      const u32 head = words.start + shard.at(index(Part::moves), at) - 2;
      found.insert(found.end(),
                   {arc_context(head > at ? kLeft : kRight, word_class(at), word_class(head)),
                    shard.at(index(Part::relations), at)});
    }
  }
  return to_array(found, 2);
}

// After these moves on a sentence with these heads: the legal moves and their costs, and for each
// word its head so far and the attributes that its dependents give it.
py::tuple parser_state(const std::vector<u32>& heads, const std::vector<u32>& moves) {
  const Section values = Featurizer::write({}, {{"word", true, {}}});
  const Featurizer featurizer({view_of(values), "values"}, {}, {});
  Records records;
  records.start(featurizer.cells_a_record(), 1);
  const Span sentence{records.add_sentence(narrow(heads.size())), narrow(heads.size())};
  std::vector<u32> gold(records.size());
  for (u32 i = 0; i < sentence.size; ++i) {
    gold[sentence.start + i] = heads[i] == 0 ? records.nobody() : sentence.start + heads[i] - 1;
    records[sentence.start + i][featurizer.word_cell()] = static_cast<u16>(i + 1);
  }
  AlignedVector<Node> nodes;
  const ArcEager system(records, nodes, featurizer);
  const auto number = [&](u32 word) {
    return word == system.nobody() ? 0 : word - sentence.start + 1;
  };
  ParserState state = system.start(sentence);
  const auto next_choice = [&] {
    return system.make_forced_moves(state) ? system.legal_moves(state) : 0;
  };
  for (const u32 move : moves) {
    if (move >= kMoveCount || (next_choice() >> move & 1U) == 0) fail("an illegal move");
    if (move == kShift) system.shift(state);
    if (move == kReduce) system.reduce(state);
    if (move == kLeft) system.left(state, {"dep", 0});
    if (move == kRight) system.right(state, {number(state.front) % 2 == 0 ? "case" : "obj", 0});
  }
  std::map<u32, u32> costs;
  const u32 legal = next_choice();
  for (u32 move = 0; move < kMoveCount; ++move) {
    if ((legal >> move & 1U) != 0) costs[move] = Oracle(system, gold).move_costs(state)[move];
  }
  py::list words;
  for (u32 word = sentence.start; word < sentence.end(); ++word)
    words.append(py::make_tuple(number(system.link(word, kHead)), records[word][kRightSet],
                                records[word][kMarker]));
  return py::make_tuple(costs, words);
}

void register_candidates(py::module_& module) {
  py::class_<WordCandidates>(module, "WordCandidates")
      .def(py::init([](const Counts& counts, const Vocabularies& names, const RightLabels& rights,
                       u32 rare, u32 enough, u32 most_open, float open_share, bool first_is_always,
                       bool needs_ending) {
        const GilRelease unlocked;
        return std::make_unique<WordCandidates>(
            counts, names[kFormColumn], rights,
            CandidateSettings{rare, enough, most_open, open_share, first_is_always, needs_ending});
      }))
      .def(
          "write",
          [](const WordCandidates& self, size_t without, const Model* base, std::string_view part) {
            return self.write(
                without, base != nullptr
                             ? part_of(*base, part).featurizer->candidates(part_named(part)).first
                             : nullptr);
          },
          Unlocked());
  py::class_<LemmaCandidates>(module, "LemmaCandidates")
      .def(py::init([](const Counts& counts, const Vocabularies& names, const RightLabels& rights,
                       std::vector<std::string> scripts, const std::vector<std::string>& tags,
                       const std::vector<LemmaCandidates::Entry>& dictionary) {
        const GilRelease unlocked;
        return std::make_unique<LemmaCandidates>(counts, names, rights, std::move(scripts),
                                                 to_tasks(tags), dictionary);
      }))
      .def(
          "write",
          [](const LemmaCandidates& self, size_t without, const Model* base) {
            return self.write(
                without, base != nullptr ? &part_of(*base, "lemma").candidates.value() : nullptr);
          },
          Unlocked());
}

}  // namespace

void register_trainer(py::module_& module) {
  py::class_<RightLabels>(module, "RightLabels")
      .def(py::init([](const std::vector<std::string>& columns,
                       const std::map<std::vector<u32>, std::vector<u32>>& labels) {
        RightLabels made{columns_named(columns), {}};
        for (const auto& [values, right] : labels) {
          Combination key{};
          for (size_t i = 0; i < values.size(); ++i) key.at(i) = values[i];
          made.labels[key] = right;
        }
        return made;
      }));
  py::class_<Trainer>(module, "Trainer")
      .def(py::init(&make_trainer), py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>())
      .def(
          "learn",
          [](Trainer& self, std::string_view shard, size_t fold, float weight, float exploration,
             float swaps,
             u64 seed) { self.learn(Shard::read(shard), fold, weight, exploration, swaps, seed); },
          Unlocked())
      .def("add_negatives", &Trainer::add_negatives, py::keep_alive<1, 2>());
  register_candidates(module);
  module.def("tag_shard", &tag_shard);
  module.def("arcs_of", &arcs_of);
  module.def("parser_state", &parser_state);
  module.attr("WORD_CLASSES") = Category::kUniversal;
}

}  // namespace dynfeat::bindings
