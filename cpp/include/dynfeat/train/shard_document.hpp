// A shard as the decoders take it, and their tags back into the shard.
#pragma once

#include "dynfeat/engine/batch.hpp"
#include "dynfeat/train/shard.hpp"

namespace dynfeat::detail {

// Of the sentences that are wanted, with the tags that they have been given. Returns where each
// starts in the shard.
template <class IsWanted>
std::vector<u32> read_words(const Shard& shard, const Vocabularies& names,
                            const IsWanted& is_wanted, Columns& doc) {
  doc.clear();
  std::vector<u32> starts;
  for (size_t number = 0; number < shard.ends.size(); ++number) {
    const Span from = shard.sequence(number);
    if (!is_wanted(from)) continue;
    starts.push_back(from.start);
    doc.add_sentence(from.size, [&](size_t i) {
      return names[kFormColumn][shard.at(kFormColumn, from.start + i)];
    });
  }
  for (const Task task : kTagTasks) {
    if (shard.columns[predicted_column(task)].empty()) continue;
    const Vocabulary& tags = names[tag_column(task)];
    std::vector<u32> owned(tags.size());
    u32* label = doc.column(task).data();
    for (size_t number = 0; number < starts.size(); ++number) {
      for (u32 i = 0; i < doc.sentences[number].words.size; ++i) {
        const u32 tag = shard.at(predicted_column(task), starts[number] + i);
        if (tag != 0 && owned.at(tag) == 0)
          owned[tag] = doc.own(doc.store(decode_label(task, tags[tag])));
        *label++ = owned[tag];
      }
    }
  }
  return starts;
}

// The same for the tokeniser's units, or its tokens.
inline void read_units(const Shard& shard, const Vocabularies& names, Columns& doc,
                       TokenizerScratch& s) {
  doc.clear();
  s.units.clear();
  s.token_room.clear();
  for (size_t number = 0; number < shard.ends.size(); ++number) {
    const Span from = shard.sequence(number);
    for (u32 at = from.start; at < from.end(); ++at) {
      const bool last = at + 1 == from.end();
      const u32 context = shard.at(kContextColumn, at);
      const u32 kind =
          (last && at > from.start ? shard.at(kContextColumn, at - 1) : context / kUnitKinds) %
          kUnitKinds;
      const Span place = doc.store(names[kFormColumn][shard.at(kFormColumn, at)]);
      const Spacing spacing = spacing_in(context);
      if (spacing != kTouching) doc.store(" ");
      s.units.push_back({place, static_cast<UnitKind>(kind), false, last, spacing == kLineBreak});
      s.token_room.push_back({place, Token::kUnsure, false, false, false, last});
    }
  }
  s.tokens = s.token_room;
  grow(s.boundaries, s.units.size());
  grow(s.rules, s.units.size());
}

// Gives the words the tags that the plan predicts, which must be in the vocabularies.
inline void tag_words(const Plan& plan, const Vocabularies& names, Scratch& scratch, Shard& shard) {
  Columns doc;
  read_words(shard, names, [](Span /*sentence*/) { return true; }, doc);
  Batch batch(plan, scratch);
  batch.add(doc);
  batch.finish();
  for (const Task task : kTagTasks) {
    if (!plan.options.tasks.contains(task)) continue;
    std::vector<u32>& column = shard.columns[predicted_column(task)];
    column.resize(shard.size());
    for (u32 word = 0; word < shard.size(); ++word)
      column[word] = names[tag_column(task)].find(doc.label(task, word));
  }
}

}  // namespace dynfeat::detail
