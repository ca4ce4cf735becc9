#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "dynfeat/engine/options.hpp"
#include "dynfeat/io/model.hpp"
#include "dynfeat/tasks/lemmatizer.hpp"
#include "dynfeat/tasks/parser.hpp"

namespace dynfeat::detail {

// Margins on the scale of the weights, by part. Calibration tries its own through this.
using MarginOverrides = std::array<std::vector<i16>, kAllParts.size()>;

inline std::string list_tasks(Tasks tasks) {
  std::string list;
  for (const Task task : kAllTasks) {
    if (tasks.contains(task)) list += concat(list.empty() ? "" : ", ", name(task));
  }
  return list.empty() ? "none" : list;
}

// A model set up for one choice of options: only the parts that will run, over records that hold
// only what those read.
class Plan {
 public:
  Plan(std::shared_ptr<const Model> shared, Options chosen, const MarginOverrides& overrides = {})
      : model(std::move(shared)),
        entity_rules(finds_entities_by_rule(chosen)),
        options(checked(std::move(chosen), *model)),
        isa(choose_isa(options.isa)),
        running(with_prerequisites(options, *model)),
        unit_features(needs(Part::boundaries, Part::splits), model->tables(), model->lexicon()),
        word_features(needs(Part::upos, Part::ner), model->tables(), model->lexicon()) {
    for (const Part part : kAllParts) {
      const PartModel* data = running_part(part);
      if (data == nullptr || !data->tree) continue;
      const Featurizer& features = task_of(part) == Task::tokenize ? unit_features : word_features;
      const bool biased = part == Part::ner && options.entity_bias != 0;
      const LabelTree& tree = biased ? biased_tree_.emplace(with_bias(*data)) : *data->tree;
      labellers_[index(part)] =
          std::make_unique<Labeller>(*data, tree, features, cascade(*data, overrides), !biased);
    }
    if (const Labeller* boundaries = labeller(Part::boundaries)) {
      tokenizer = std::make_unique<Tokenizer>(
          unit_features, *boundaries, labeller(Part::splits), model->tables(),
          Tokenizer::Settings{options.sentence_per_line, options.newline_ends_sentence,
                              narrow(options.max_sentence_length), isa, options.rules.detail()});
    }
    if (const PartModel* moves = running_part(Part::moves)) {
      const PartModel& relations = *model->find(Part::relations);
      parser = std::make_unique<Parser>(*moves, relations, word_features,
                                        cascade(*moves, overrides), cascade(relations, overrides));
    }
    if (const PartModel* lemma = running_part(Part::lemma))
      lemmatizer = std::make_unique<Lemmatizer>(*lemma, word_features);
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  [[nodiscard]] const Labeller* labeller(Part part) const { return labellers_[index(part)].get(); }
  // Whether the task replaces labels that the document already has.
  [[nodiscard]] bool overwrites(Task task) const {
    return options.tasks.contains(task) && !options.keep.contains(task);
  }

  std::shared_ptr<const Model> model;
  bool entity_rules;
  Options options;
  Isa isa;
  Tasks running;
  Featurizer unit_features, word_features;
  std::unique_ptr<Tokenizer> tokenizer;
  std::unique_ptr<Parser> parser;
  std::unique_ptr<Lemmatizer> lemmatizer;

 private:
  // A model needs no task `ner` of its own for that.
  static bool finds_entities_by_rule(const Options& options) {
    return options.rules.detail() != nullptr && !options.rules.detail()->entities.empty() &&
           (options.tasks.empty() || options.tasks.contains(Task::ner));
  }

  static void check_rules(const RuleSet& rules, const Model& model) {
    for (const auto& [upos, place] : rules.upos_places) {
      const PartModel* tagger = model.find(Part::upos);
      if (tagger == nullptr) fail(place, "the model gives no UPOS; write * in its place");
      if (std::ranges::count(tagger->labels, upos) == 0) {
        fail(place, quote(upos), " is not among the model's UPOS labels; did you mean ",
             quote(nearest(ascii_upper(upos), tagger->labels)), "?");
      }
    }
  }

  [[nodiscard]] LabelTree with_bias(const PartModel& entities) const {
    constexpr double kMostSteps = 1000;
    const double steps = options.entity_bias / static_cast<double>(entities.weights.scale);
    const auto outside = std::ranges::find(entities.labels, "O") - entities.labels.begin();
    return entities.tree.value().favouring(
        static_cast<u32>(outside), static_cast<i16>(-std::clamp(steps, -kMostSteps, kMostSteps)));
  }

  static Options checked(Options options, const Model& model) {
    if (options.rules.detail() != nullptr) check_rules(*options.rules.detail(), model);
    if (!std::isfinite(options.entity_bias)) fail("the entity bias must be a number");
    const bool by_rule = finds_entities_by_rule(options);
    if (options.tasks.empty()) {
      options.tasks = model.tasks();
      if (by_rule) options.tasks.add(Task::ner);
    }
    for (const Task task : kAllTasks) {
      if (options.tasks.contains(task) && !model.tasks().contains(task) &&
          !(by_rule && task == Task::ner)) {
        fail("the model has no task ", quote(name(task)), "; it has ", list_tasks(model.tasks()));
      }
    }
    if (options.margin && !(*options.margin >= 0)) fail("the margin must be zero or more");
    if (options.speed > Speed::very_aggressive) fail("unknown speed");
    if (options.max_sentence_length < 1 || options.max_sentence_length > 1000000) {
      fail("the maximum sentence length must be from 1 to 1000000");
    }
    return options;
  }

  static Tasks with_prerequisites(const Options& options, const Model& model) {
    Tasks tasks = options.tasks;
    const RuleSet* rules = options.rules.detail();
    if (rules != nullptr && !rules->upos_places.empty() && tasks.contains(Task::lemma))
      tasks.add(Task::upos);
    for (size_t i = kAllParts.size(); i-- > 0;) {
      const PartModel* part = model.find(kAllParts[i]);
      if (part == nullptr || !tasks.contains(task_of(part->part))) continue;
      // The features that are legal for a word depend on its UPOS.
      if (part->part == Part::feats && model.tasks().contains(Task::upos)) tasks.add(Task::upos);
      for (const std::string& tag : part->tags_besides()) {
        const Task task = task_named(tag).value_or(Task::upos);
        if (!model.tasks().contains(task))
          fail("the model's lemmas read ", tag, ", which it lacks");
        tasks.add(task);
      }
      for (const Template& feature : part->templates) {
        for (const Atom& atom : feature.atoms) {
          const std::optional<Part> source = label_source(atom.attribute);
          if (!source) continue;
          if (model.find(*source) == nullptr) {
            fail("the templates of ", part_name(part->part), " read ", part_name(*source),
                 ", which the model lacks");
          }
          tasks.add(task_of(*source));
        }
      }
    }
    // Raw text needs tokens, whichever tasks were asked for.
    if (model.tasks().contains(Task::tokenize)) tasks.add(Task::tokenize);
    return tasks;
  }

  [[nodiscard]] const PartModel* running_part(Part part) const {
    return running.contains(task_of(part)) ? model->find(part) : nullptr;
  }

  [[nodiscard]] Needs needs(Part first, Part last) const {
    Needs needs;
    for (const Part part : kAllParts) {
      const PartModel* data = running_part(part);
      if (data == nullptr || part < first || part > last) continue;
      data->add_needs(needs);
      Verdicts::add_needs(*data, needs);
      if (!data->lemma_texts.empty()) needs.spelling.emplace_back(kLemmaColumn);
    }
    return needs;
  }

  [[nodiscard]] Cascade cascade(const PartModel& part, const MarginOverrides& overrides) const {
    std::vector<i16> margins = overrides[index(part.part)];
    if (margins.empty() && options.margin) {
      for (const float temperature : part.temperatures) {
        const double steps = std::ceil(*options.margin * static_cast<double>(temperature) /
                                       static_cast<double>(part.weights.scale));
        margins.push_back(steps > kMaxMargin ? kNeverStop : static_cast<i16>(steps));
      }
    } else if (margins.empty() && options.speed != Speed::full) {
      margins = part.margins[static_cast<size_t>(options.speed) - 1];
    }
    margins.resize(part.templates.size(), kNeverStop);
    // Folded templates are one stage, even for a word that the lexicon lacks.
    for (size_t i = 0; i + 1 < part.folded_templates; ++i) margins[i] = kNeverStop;
    return {part.weights, margins, isa};
  }

  std::optional<LabelTree> biased_tree_;
  std::array<std::unique_ptr<Labeller>, kAllParts.size()> labellers_;
};

}  // namespace dynfeat::detail
