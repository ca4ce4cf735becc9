// A model set up for one choice of options: only the parts that will run.
#pragma once

#include <cmath>

#include "dynfeat/engine/options.hpp"
#include "dynfeat/engine/steps.hpp"
#include "dynfeat/legacy/parser.hpp"
#include "dynfeat/legacy/tokens.hpp"
#include "dynfeat/tasks/neutral_tokens.hpp"
#include "dynfeat/tasks/tokenizer.hpp"

namespace dynfeat::detail {

// Margins on the scale of the scores, by part and stage. Calibration tries its own through this.
using MarginOverrides = std::map<Part, std::vector<i32>>;

inline std::string list_tasks(Tasks tasks) {
  std::string list;
  for (const Task task : kAllTasks) {
    if (tasks.contains(task)) list += concat(list.empty() ? "" : ", ", name(task));
  }
  return list.empty() ? "none" : list;
}

class Plan {
 public:
  DYNFEAT_COLD Plan(std::shared_ptr<const Model> shared, Options chosen,
                    const MarginOverrides& overrides = {})
      : model(std::move(shared)),
        entity_rules(finds_entities_by_rule(chosen)),
        options(checked(std::move(chosen), *model)),
        isa(choose_isa(options.isa)),
        running(with_prerequisites(options.tasks)) {
    std::vector<const legacy::Part*> older;
    for (const Part part : kAllParts) {
      if (scope_of(part).written.empty()) continue;
      if (const PartModel* own = model->find(part)) add_cascade(*own, overrides);
      if (task_of(part) == Task::tokenize) continue;
      reach = (std::max)(reach, reach_of(model->outline(part)->templates));
      if (model->find_older(part) != nullptr) older.push_back(model->find_older(part));
    }
    const auto words = older.empty() ? nullptr
                                     : std::make_shared<const legacy::Words>(older, model->tables(),
                                                                             *model->names());
    for (const Part part : kAllParts) {
      const Scope scope = scope_of(part);
      if (scope.written.empty() || task_of(part) == Task::tokenize || part == Part::relations)
        continue;
      steps.emplace_back(part, model->find(part) != nullptr
                                   ? make_step(*model, part, scope, deciders_)
                                   : older_step(part, scope, words));
    }
    add_tokenizer();
  }

  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // Whether the task replaces labels that the document already has.
  [[nodiscard]] bool overwrites(Task task) const {
    return options.tasks.contains(task) && !options.keep.contains(task);
  }

  // The tasks whose labels the part gives, and those whose labels it is given.
  [[nodiscard]] Scope scope_of(Part part) const {
    Scope scope;
    for (const Task task : kAllTasks) {
      const PartOutline* own = model->outline(part);
      if (own == nullptr || !own->tasks.contains(task)) continue;
      if (running.contains(task)) scope.written.add(task);
      if (options.keep.contains(task) || (running.contains(task) && !overwrites(task)))
        scope.kept.add(task);
    }
    return scope;
  }

  [[nodiscard]] Tasks with_prerequisites(Tasks tasks) const {
    const RuleSet* rules = options.rules.detail();
    if (rules != nullptr && !rules->upos_places.empty() && tasks.contains(Task::lemma))
      tasks.add(Task::upos);
    for (size_t i = kAllTasks.size(); i-- > 0;) {
      const Tasks needed =
          tasks.contains(kAllTasks[i]) ? model->prerequisites(kAllTasks[i]) : Tasks();
      if (!model->tasks().contains_all(needed))
        fail("the model's ", name(kAllTasks[i]), " reads ", list_tasks(needed), ", which it lacks");
      tasks.add(needed);
    }
    // Raw text needs tokens, whichever tasks were asked for.
    if (model->tasks().contains(Task::tokenize)) tasks.add(Task::tokenize);
    return tasks;
  }

  // Whether a user's rules change the task's labels once the steps have run.
  [[nodiscard]] bool has_rules_for(Task task) const {
    const RuleSet* rules = options.rules.detail();
    if (task == Task::ner) return entity_rules;
    return task == Task::lemma && running.contains(task) && rules != nullptr &&
           !rules->lemmas.empty();
  }

  std::shared_ptr<const Model> model;
  bool entity_rules;
  Options options;
  Isa isa;
  Tasks running;
  u32 reach = 1;  // of the steps' templates
  std::unique_ptr<Tokenizer> tokenizer;
  std::vector<std::pair<Part, std::unique_ptr<const Step>>> steps;

 private:
  // A model needs no task `ner` of its own for that.
  static bool finds_entities_by_rule(const Options& options) {
    return options.rules.detail() != nullptr && !options.rules.detail()->entities.empty() &&
           (options.tasks.empty() || options.tasks.contains(Task::ner));
  }

  static void check_rules(const RuleSet& rules, const Model& model) {
    for (const auto& [upos, place] : rules.upos_places) {
      const std::vector<std::string_view> labels = model.labels_of(Task::upos);
      if (labels.empty()) fail(place, "the model gives no UPOS; write * in its place");
      if (std::ranges::count(labels, upos) == 0) {
        fail(place, quote(upos), " is not among the model's UPOS labels; did you mean ",
             quote(nearest(ascii_upper(upos), labels)), "?");
      }
    }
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
          !(by_rule && task == Task::ner))
        fail("the model has no task ", quote(name(task)), "; it has ", list_tasks(model.tasks()));
    }
    if (options.margin && !(*options.margin >= 0)) fail("the margin must be zero or more");
    if (options.speed > Speed::very_aggressive) fail("unknown speed");
    if (options.max_sentence_length < 1 || options.max_sentence_length > 1000000)
      fail("the maximum sentence length must be from 1 to 1000000");
    return options;
  }

  void add_cascade(const PartModel& part, const MarginOverrides& overrides) {
    if (part.part == Part::relations && part.templates.empty()) return;
    if (!part.weights) fail("damaged model: ", quote(part_name(part.part)), " has no weights");
    const bool is_biased = part.part == Part::ner && options.entity_bias != 0;
    const Weights& weights = is_biased
                                 ? biased_.emplace(part.weights->favouring(0, -options.entity_bias))
                                 : *part.weights;
    std::vector<i32> margins;
    if (overrides.contains(part.part)) {
      margins = overrides.at(part.part);
    } else if (options.margin) {
      for (size_t stage = 0; stage < weights.stages(); ++stage) {
        const double steps = std::ceil(*options.margin * static_cast<double>(weights.unit(stage)));
        margins.push_back(steps < kNeverStop ? static_cast<i32>(steps) : kNeverStop);
      }
    } else if (options.speed != Speed::full) {
      margins = part.margins[static_cast<size_t>(options.speed) - 1];
    }
    deciders_[index(part.part)] = std::make_unique<Cascade>(weights, margins, isa);
  }

  [[nodiscard]] legacy::Pace pace() const {
    return {static_cast<size_t>(options.speed), options.margin, options.entity_bias};
  }

  [[nodiscard]] std::unique_ptr<const Step> older_step(
      Part part, Scope scope, const std::shared_ptr<const legacy::Words>& words) const {
    const legacy::Part& own = *model->find_older(part);
    if (part != Part::moves) return std::make_unique<legacy::Labeller>(own, words, pace(), scope);
    return std::make_unique<legacy::Parser>(own, *model->find_older(Part::relations), words, pace(),
                                            scope, Model::root_label());
  }

  void add_tokenizer() {
    std::unique_ptr<const TokenDecider> decider;
    if (const legacy::Part* older = model->find_older(Part::boundaries)) {
      decider = std::make_unique<legacy::Tokens>(*older, model->find_older(Part::splits),
                                                 model->tables(), pace());
    } else if (model->find(Part::boundaries) != nullptr) {
      decider = make_token_decider(*model, deciders_);
    } else {
      decider = std::make_unique<NeutralTokens>();
    }
    const PartOutline* splits = model->outline(Part::splits);
    tokenizer = std::make_unique<Tokenizer>(
        std::move(decider), splits != nullptr ? splits->labels : std::vector<std::string_view>(),
        model->tables(),
        Tokenizer::Settings{options.sentence_per_line, options.newline_ends_sentence,
                            narrow(options.max_sentence_length), isa, options.rules.detail()});
  }

  std::optional<Weights> biased_;
  Deciders deciders_;
};

}  // namespace dynfeat::detail
