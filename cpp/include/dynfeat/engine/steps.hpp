// The decoder of each part, for prediction and for training alike.
#pragma once

#include "dynfeat/cascade/cascade.hpp"
#include "dynfeat/io/model.hpp"
#include "dynfeat/tasks/entities.hpp"
#include "dynfeat/tasks/lemmatizer.hpp"
#include "dynfeat/tasks/tagger.hpp"
#include "dynfeat/tasks/token_cascades.hpp"

namespace dynfeat::detail {

using Deciders = std::array<std::unique_ptr<const Decider>, kAllParts.size()>;  // by part

// The model and the deciders must outlive it.
inline std::unique_ptr<const Step> make_step(const Model& model, Part part, Scope scope,
                                             const Deciders& deciders) {
  const PartModel& own = *model.find(part);
  const Decider& decider = *deciders[index(part)];
  switch (codec_of(part)) {
    case Codec::lemmas:
      return std::make_unique<Lemmatizer>(own, scope, decider);
    case Codec::trees:
      return std::make_unique<Parser>(own, *model.find(Part::relations), Model::root_label(), scope,
                                      decider, deciders[index(Part::relations)].get());
    case Codec::entities:
      return std::make_unique<EntityTagger>(own, scope, decider);
    default:
      return std::make_unique<Tagger>(own, scope, decider);
  }
}

inline std::unique_ptr<const TokenDecider> make_token_decider(const Model& model,
                                                              const Deciders& deciders) {
  return std::make_unique<TokenCascades>(*model.find(Part::boundaries), model.find(Part::splits),
                                         model.tables(), deciders[index(Part::boundaries)].get(),
                                         deciders[index(Part::splits)].get());
}

}  // namespace dynfeat::detail
