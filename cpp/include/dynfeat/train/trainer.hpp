// Trains one task's parts on shards. It runs the decoders of prediction, with learners in place of
// the cascades, so that training and prediction cannot see a word differently.
#pragma once

#include "dynfeat/train/counts.hpp"
#include "dynfeat/train/learner.hpp"
#include "dynfeat/train/negatives.hpp"
#include "dynfeat/train/oracle.hpp"
#include "dynfeat/train/shard_document.hpp"
#include "dynfeat/train/swaps.hpp"

namespace dynfeat::detail {

// How one part learns.
struct PartTraining {
  Learner* learner;
  RightLabels rights;
};

class Trainer {
 public:
  // There is a model for each fold, with no weights. All that is given must outlive it.
  DYNFEAT_COLD Trainer(const Vocabularies& names, std::vector<std::shared_ptr<const Model>> models,
                       std::map<Part, PartTraining> parts)
      : names_(names),
        models_(std::move(models)),
        parts_(std::move(parts)),
        first_(parts_.begin()->first) {
    for (const auto& [part, training] : parts_) {
      if (training.learner != nullptr)
        deciders_[index(part)] = std::make_unique<Learning>(*this, part, training);
      block_.reach = (std::max)(block_.reach, reach_of(model_of(part, 0).templates));
    }
    for (size_t fold = 0; fold < models_.size(); ++fold) {
      if (task_of(first_) == Task::tokenize) {
        token_deciders_.push_back(make_token_decider(*models_[fold], deciders_));
      } else {
        steps_.push_back(
            make_step(*models_[fold], first_, {model_of(first_, fold).tasks, {}}, deciders_));
      }
    }
    // Each fold describes a word differently, and no lexicon helps.
    block_.cached_words = 1 << 18;
    tokenizer_.records.words = WordCache(block_.cached_words);
  }

  // With the chance `exploration`, the parser makes its own move even if that is wrong.
  void learn(Shard shard, size_t fold, float weight, float exploration, float swaps, u64 seed) {
    shard_ = &shard;
    model_ = &model_of(first_, fold);
    weight_ = weight;
    exploration_ = exploration;
    random_ = Random(seed);
    if (swaps > 0)
      shard = codec_of(first_) == Codec::entities
                  ? swap_entities(shard, first_, names_[index(first_)], swaps, random_)
                  : PhraseSwaps(shard).made(swaps, random_);
    if (task_of(first_) != Task::tokenize) return learn_words(*steps_[fold]);
    read_units(shard, names_, doc_, tokenizer_);
    const bool has_tokens = shard.has(Part::splits, {0, shard.size()});
    if (!has_tokens) token_deciders_[fold]->decide_boundaries(doc_, tokenizer_);
    if (has_tokens && parts_.contains(Part::splits))
      token_deciders_[fold]->decide_splits(doc_, tokenizer_);
  }

  // Each decision then has so many more.
  void add_negatives(const Model& base, u32 each) {
    const PartModel* const old = base.find(first_);
    if (old == nullptr) fail("the base has no part ", quote(part_name(first_)));
    negatives_.emplace(*old->featurizer, narrow(old->labels.size()), each);
  }

 private:
  class Learning final : public Decider {
   public:
    Learning(Trainer& trainer, Part part, const PartTraining& training)
        : trainer_(trainer), part_(part), training_(training) {}

    void decide(Board& board) const override {
      for (const u32 slot : board.open())
        training_.learner->find_keys(board.inputs(slot), trainer_.examples_[slot]);
      for (const u32 slot : board.open()) trainer_.learn_from(part_, training_, board, slot);
      board.settle_all();
    }
    [[nodiscard]] u32 slots() const override { return kSlots; }

   private:
    Trainer& trainer_;
    Part part_;
    const PartTraining& training_;
  };

  static constexpr u32 kSlots = 8;

  [[nodiscard]] const PartModel& model_of(Part part, size_t fold) const {
    const PartModel* const found = models_.at(fold)->find(part);
    if (found == nullptr) fail("the model has no part ", quote(part_name(part)));
    return *found;
  }

  void learn_words(const Step& step) {
    const auto has_labels = [this](Span words) {
      return std::ranges::any_of(parts_.begin()->second.rights.columns,
                                 [&](size_t column) { return shard_->has(column, words); });
    };
    const std::vector<u32> starts = read_words(*shard_, names_, has_labels, doc_);
    block_.clear();
    for (SentenceRow& sentence : doc_.sentences) block_.add(doc_, sentence);
    block_.order = random_.permutation(starts.size());
    const Records& records = block_.records(*model_->featurizer, false);
    items_.resize(records.size());
    heads_.resize(records.size());
    for (size_t number = 0; const Span words : records.sentences()) {
      for (u32 position = words.start, at = starts[number++]; position < words.end();
           ++position, ++at) {
        const u32 head = shard_->at(index(Part::moves), items_[position] = at);
        heads_[position] = head > 1 ? words.start + head - 2 : records.nobody();
      }
    }
    step.run(block_);
  }

  // A teacher's doubt lowers the weight of its label.
  [[nodiscard]] float weight_of(Part part, u32 item) const {
    return weight_ * (1 - static_cast<float>(shard_->at(doubt_column(part), item)) / 100);
  }

  void learn_from(Part part, const PartTraining& training, Board& board, u32 slot) {
    Decision& decision = board.decisions[slot];
    Example& example = examples_[slot];
    if (part == Part::moves) return learn_move(*training.learner, slot, decision);
    const u32* const anchors = board.anchors(slot);
    const u32 position = anchors[part == Part::relations ? u8{kArcDependent} : u8{kOwnWord}];
    const u32 item =
        task_of(part) == Task::tokenize ? tokenizer_.item_at[position] : items_[position];
    std::span<const u32> rights = part == Part::lemma ? right_scripts(decision.candidates, item)
                                                      : training.rights.of(*shard_, item);
    if (part == Part::relations && heads_[position] != anchors[kArcHead]) rights = {};
    example.question.ask(decision.candidates, rights);
    example.sequel.labels.clear();
    example.weight = weight_of(part, item);
    const Answer answer = training.learner->learn(example);
    if (negatives_)
      negatives_->teach(*training.learner, *model_->featurizer, block_.records(),
                        board.inputs(slot), example, random_);
    // Later words see the learner's own label, so that it learns to live with its mistakes. Entity
    // tags constrain each other, so there they see the right one.
    decision.label = codec_of(part) == Codec::entities && example.question.is_offered
                         ? answer.best_right
                         : answer.predicted;
  }

  // Any script that spells the word's lemma is right.
  std::span<const u32> right_scripts(Candidates candidates, u32 item) {
    const std::string_view form = names_[kFormColumn][shard_->at(kFormColumn, item)];
    const u32 script = shard_->at(index(Part::lemma), item);
    const std::string lemma =
        script != 0 ? LemmaScript(names_[index(Part::lemma)][script]).apply(form) : "";
    scores_.clear();
    for (const u32 score : candidates) {
      if (script != 0 && LemmaScript(model_->labels[score / 2]).apply(form) == lemma)
        scores_.push_back(score);
    }
    return scores_;
  }

  void learn_move(Learner& learner, u32 slot, Decision& decision) {
    auto& parser = scratch_in<ParserScratch>(block_.parser_scratch);
    const ArcEager system(block_.records(), parser.nodes, *model_->featurizer);
    const Oracle oracle(system, heads_);
    const ParserState state = parser.states[slot];
    Example& example = examples_[slot];
    std::array<u32, kMoveCount> room{};
    const std::span<const u32> best = oracle.best_moves(state, decision.candidates, room);
    example.question.ask(decision.candidates, best);
    // A move is no surer than the arcs of the two words that it is about.
    example.weight = (std::min)(weight_of(Part::moves, items_[state.top]),
                                weight_of(Part::moves, items_[state.front]));
    example.sequel.labels.clear();
    const Move arc = oracle.is_gold(state.front, state.top) ? kLeft : kRight;
    if (decision.sequels[0] && (arc == kLeft || oracle.is_gold(state.top, state.front))) {
      const size_t relations = (model_->scores - kMoveCount) / 2;
      scores_.clear();
      for (const u32 relation :
           parts_.at(Part::relations)
               .rights.of(*shard_, items_[arc == kLeft ? state.top : state.front]))
        scores_.push_back(relation_score(arc, relation, relations));
      if (!scores_.empty()) example.sequel.ask(decision.sequels_of(arc), scores_);
    }
    const Answer answer = learner.learn(example);
    const bool explores = random_.chance(exploration_);
    decision.label = explores ? answer.predicted : answer.best_right;
    const Candidates sequels = decision.sequels_of(decision.label);
    if (!sequels) return;
    const bool is_told = !explores && decision.label == arc && !example.sequel.labels.empty();
    decision.sequel = is_told ? example.sequel.labels[0] : learner.best(sequels);
  }

  const Vocabularies& names_;
  std::vector<std::shared_ptr<const Model>> models_;
  std::map<Part, PartTraining> parts_;
  Part first_;
  Deciders deciders_;
  std::optional<Negatives> negatives_;
  // By fold.
  std::vector<std::unique_ptr<const Step>> steps_;
  std::vector<std::unique_ptr<const TokenDecider>> token_deciders_;

  // Of the present shard.
  const Shard* shard_ = nullptr;
  const PartModel* model_ = nullptr;
  float weight_ = 1, exploration_ = 0;
  Random random_{0};
  Columns doc_;
  Block block_;
  TokenizerScratch tokenizer_;
  std::vector<u32> items_,
      heads_;  // by position: the place in the shard, and the gold head's position
  std::array<Example, kSlots> examples_{};
  std::vector<u32> scores_;
};

}  // namespace dynfeat::detail
