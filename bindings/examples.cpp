// The loops that turn shards into examples for a learner.
#include "common.hpp"
#include "dynfeat/pipeline.hpp"
#include "dynfeat/train/labeller_examples.hpp"
#include "dynfeat/train/learner.hpp"
#include "dynfeat/train/parser_examples.hpp"

namespace dynfeat::bindings {
namespace {

using TagBytes = std::map<std::string, std::string_view>;
using TagLabels = std::map<std::string, std::vector<std::string_view>>;

// Copies, since bytes need not be aligned.
class OwnTags {
 public:
  explicit OwnTags(const TagBytes& given) {
    for (const auto& [name, bytes] : given) {
      std::vector<u16>& numbers = numbers_[part_named(name)];
      for (size_t at = 0; at + 1 < bytes.size(); at += 2) numbers.push_back(load<u16>(&bytes[at]));
      tags[part_named(name)] = numbers;
    }
  }
  Tags tags;

 private:
  std::map<Part, std::vector<u16>> numbers_;
};

TagNames by_part(const TagLabels& labels) {
  TagNames names;
  for (const auto& [name, list] : labels) names[part_named(name)] = list;
  return names;
}

// The examples of a labeller or of the parser, behind one interface.
class Examples {
 public:
  // `lanes` has an entry for each part. The sections must outlive it.
  Examples(const SectionViews& sections, const std::map<std::string, u32>& lanes)
      : tables_(read_word_tables(sections)) {
    std::map<Part, PartModel> layouts;
    for (const auto& [name, count] : lanes)
      layouts[part_named(name)] = PartReader(part_named(name), sections).layout(tables_, count);
    for (const auto& [part, layout] : layouts)
      shapes_.push_back({layout.templates.size(), lanes.at(std::string(part_name(part)))});
    if (layouts.contains(Part::moves)) {
      parser_.emplace(layouts.at(Part::moves), layouts.at(Part::relations), tables_);
    } else if (layouts.size() == 1 && layouts.begin()->second.tree) {
      labeller_.emplace(layouts.begin()->second, *layouts.begin()->second.tree, tables_);
    } else {
      fail("expected one labeller, or both parts of the parser");
    }
  }

  [[nodiscard]] const Needs& needs() const {
    return parser_ ? parser_->needs() : labeller_.value().needs();
  }

  void learn(const std::vector<Learner*>& learners, TrainingBatch& batch, float explore,
             u64 seed) const {
    for (size_t i = 0; i < shapes_.size(); ++i) {
      if (learners.at(i)->templates() != shapes_[i].templates ||
          learners[i]->lanes() != shapes_[i].lanes)
        fail("the learners are for other templates or labels");
    }
    give(*learners.front(), *learners.back(), batch, explore, seed);
  }

  // Along the gold path: for each part, the keys, the legal lanes and the right ones.
  py::list log(TrainingBatch& batch, u64 seed) const {
    std::vector<ExampleLog> logs = shapes_;
    give(logs.front(), logs.back(), batch, 0, seed);
    py::list found;
    for (const ExampleLog& log : logs) {
      found.append(py::make_tuple(to_array(log.keys, log.templates), to_array(log.legal, log.lanes),
                                  to_array(log.gold, log.lanes)));
    }
    return found;
  }

 private:
  template <class Learns>
  void give(Learns& first, Learns& second, TrainingBatch& batch, float explore, u64 seed) const {
    if (parser_) parser_->give(first, second, batch, explore, seed);
    if (labeller_) labeller_->give(first, batch, seed);
  }

  WordTables tables_;
  std::vector<ExampleLog> shapes_;  // all empty
  std::optional<LabellerExamples> labeller_;
  std::optional<ParserExamples> parser_;
};

struct Reader {
  std::vector<WordTables> folds;
  std::unique_ptr<BatchReader> reader;
};

Reader make_reader(const Examples& examples, const Vocabularies& names,
                   const std::vector<SectionViews>& folds, std::string_view part,
                   std::vector<u32> labels, std::vector<u32> gold_contexts,
                   std::vector<u32> predicted_contexts, const TagLabels& tags) {
  Reader made;
  for (const SectionViews& sections : folds) made.folds.push_back(read_word_tables(sections));
  made.reader = std::make_unique<BatchReader>(
      examples.needs(), names, made.folds,
      LabelMap{part_named(part), std::move(labels), std::move(gold_contexts),
               std::move(predicted_contexts)},
      by_part(tags));
  return made;
}

// Each shard comes with its fold, its tags and its weight.
TrainingBatch read_batch(
    Reader& self,
    const std::vector<std::tuple<std::string_view, size_t, TagBytes, float>>& shards) {
  TrainingBatch batch;
  for (const auto& [bytes, fold, tags, weight] : shards)
    self.reader->add(batch, Shard::read(bytes), fold, OwnTags(tags).tags, weight);
  return batch;
}

Document shard_document(const Vocabularies& names, std::string_view shard, const TagBytes& tags,
                        const TagLabels& labels) {
  Document doc;
  to_document(Shard::read(shard), names[kFormColumn], OwnTags(tags).tags, by_part(labels),
              doc.detail());
  return doc;
}

// What the model predicted, as numbers among the part's labels.
py::bytes tag_numbers(const Document& doc, const PartModel& part) {
  ByteWriter out;
  for (const u32 label : doc.detail().labels[index(task_of(part.part))])
    out.write(static_cast<u16>(label - part.first_label));
  return out.bytes;
}

// After these moves on a sentence with these heads: the legal moves and their costs, and for each
// word its head so far and the attributes that its dependents give it. Word i has relation i.
py::tuple parser_state(const std::vector<u32>& heads, const std::vector<u32>& moves, u32 repairs) {
  const WordTables tables;
  const Featurizer featurizer(Needs::of(Part::moves, {}), tables, Lexicon());
  const ParserLayout layout({}, {}, false, featurizer);
  Records records;
  layout.start(records);
  const Span sentence{records.add_sentence(narrow(heads.size())), narrow(heads.size())};
  const auto number = [&](u32 word) { return word / records.width() - sentence.start + 1; };
  std::vector<Gold> gold;
  for (u32 i = 0; i < sentence.size; ++i) {
    if (heads[i] > sentence.size) fail("a head is out of range");
    gold.push_back({0, heads[i], 1});
    records[sentence.start + i][kWord] = i + 1;
  }
  const ArcEager system(records, layout, static_cast<Repairs>(repairs));
  ParserState state = system.start(sentence);
  for (const u32 move : moves) {
    if (move >= kMoveCount || (system.next_choice(state) >> move & 1U) == 0)
      fail("an illegal move");
    if (move == kShift) system.shift(state);
    if (move == kReduce) system.reduce(state);
    if (move == kLeft) system.left(state, {"dep", number(state.top)});
    if (move == kRight) system.right(state, {"case", number(state.front)});
  }
  std::map<u32, u32> costs;
  const u32 legal = system.next_choice(state);
  for (u32 move = 0; move < kMoveCount; ++move) {
    if ((legal >> move & 1U) != 0)
      costs[move] = Oracle(system, sentence, records.width(), gold).move_costs(state)[move];
  }
  py::list words;
  for (u32 i = 0; i < sentence.size; ++i) {
    const u32 word = (sentence.start + i) * records.width();
    words.append(py::make_tuple(system.head_number(sentence, i), system.get(word, kRightSet),
                                system.get(word, kMarker)));
  }
  return py::make_tuple(costs, words);
}

}  // namespace

void register_examples(py::module_& module) {
  const py::class_<TrainingBatch> batch(module, "TrainingBatch");
  py::class_<Examples>(module, "Examples")
      .def(py::init<const SectionViews&, const std::map<std::string, u32>&>(),
           py::keep_alive<1, 2>())
      .def("learn", &Examples::learn, Unlocked())
      .def("log", &Examples::log);
  py::class_<Reader>(module, "BatchReader")
      .def(py::init(&make_reader), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("read", &read_batch, Unlocked());
  module.def("shard_document", &shard_document, Unlocked());
  module.def("tag_numbers", &tag_numbers);
  module.def("parser_state", &parser_state);
}

}  // namespace dynfeat::bindings
