// A part's sections. Those that have no class of their own are read and written here.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "dynfeat/features/lexicon.hpp"
#include "dynfeat/tasks/part_model.hpp"
#include "dynfeat/tasks/tokenizer.hpp"

namespace dynfeat::detail {

inline std::string section_name(Part part, std::string_view kind) {
  return concat(part_name(part), ".", kind);
}

inline void read_templates(PartModel& model, ByteReader in, const WordTables& tables) {
  in.version_up_to(1);
  const std::string source = "damaged model: " + section_name(model.part, "templates");
  model.templates = TemplateReader(model.part, tables, source)
                        .read(concat("[", part_name(model.part), "]\n", in.rest()));
}

inline Section write_templates(const std::vector<std::string>& templates) {
  Section section;
  for (const std::string& line : templates) section.bytes += line + "\n";
  return section;
}

// Version 1 has only partial repairs, and exact templates.
inline void read_decoder(PartModel& model, ByteReader in) {
  const u32 version = in.version_up_to(2);
  const u32 count = in.between(1, LabelTree::kMaxLabels, "an impossible number of labels");
  for (u32 i = 0; i < count; ++i) {
    model.labels.push_back(in.text());
    in.require(find_invalid_utf8(model.labels.back()) == std::string_view::npos,
               "a label that is not UTF-8");
  }
  in.require((model.part != Part::boundaries || count == kBoundaryCount) &&
                 (model.part != Part::moves || count == kMoveCount),
             "the wrong number of labels");
  model.repairs = static_cast<Repairs>(in.between(0, version, "an unknown kind of repair"));
  model.folded_templates =
      in.between(0, narrow(model.templates.size()), "too many folded templates");
  const u32 all = narrow(model.templates.size());
  model.exact_templates =
      version == 1 ? all : in.between(model.folded_templates, all, "too many exact templates");
  in.require(task_of(model.part) != Task::parse || model.exact_templates == 0 ||
                 model.exact_templates == all,
             "a parser that is only partly grouped");
}

inline Section write_decoder(const std::vector<std::string>& labels, u32 repairs, u32 folded,
                             u32 exact) {
  ByteWriter out;
  out.write(narrow(labels.size()));
  for (const std::string& label : labels) out.text(label);
  out.write(repairs);
  out.write(folded);
  out.write(exact);
  return std::move(out).section(2);
}

// Version 1 has only guards without a first byte.
inline void read_guards(PartModel& model, ByteReader in) {
  in.version_up_to(2);
  while (model.guards.size() < model.labels.size()) model.guards.push_back(in.text());
}

inline Section write_guards(const std::vector<std::string>& guards) {
  ByteWriter out;
  for (const std::string& guard : guards) out.text(guard);
  return std::move(out).section(2);
}

inline void read_unique_kinds(PartModel& model, ByteReader in) {
  in.version_up_to(1);
  while (model.unique_kinds.size() < model.labels.size())
    model.unique_kinds.push_back(in.between(0, kUniqueKinds, "an unknown kind of relation"));
}

inline Section write_unique_kinds(const std::vector<u32>& kinds) {
  ByteWriter out;
  for (const u32 kind : kinds) out.write(kind);
  return std::move(out).section();
}

inline void read_margins(PartModel& model, ByteReader in) {
  in.version_up_to(1);
  for (std::vector<i16>& margins : model.margins) {
    while (margins.size() < model.templates.size())
      in.require(margins.emplace_back(in.read<i16>()) >= 0, "a negative margin");
  }
}

inline Section write_margins(const std::array<std::vector<i16>, kCalibratedSpeeds>& speeds) {
  ByteWriter out;
  for (const std::vector<i16>& margins : speeds) {
    for (const i16 margin : margins) out.write(margin);
  }
  return std::move(out).section();
}

inline void read_temperatures(PartModel& model, ByteReader in) {
  in.version_up_to(1);
  for (float& temperature : model.temperatures) {
    temperature = in.read<float>();
    in.require(std::isfinite(temperature) && temperature > 0, "an impossible temperature");
  }
}

inline Section write_temperatures(const std::vector<float>& temperatures) {
  ByteWriter out;
  for (const float temperature : temperatures) out.write(temperature);
  return std::move(out).section();
}

// The version says what kind of verdict the lexicon holds.
inline void read_folded_rows(PartModel& model, ByteReader in, const Lexicon& lexicon,
                             bool has_upos) {
  model.verdicts = in.version_up_to(2) == 1 ? PartModel::lanes : PartModel::targets;
  const std::string_view rows = in.rest();
  const bool one_node =
      model.tree && !model.tree->deep() && !model.tree->is_label(model.tree->start(0));
  in.require(can_fold(model) && !lexicon.columns.empty() &&
                 (one_node || (rows.empty() && model.verdicts == PartModel::targets)),
             "rows for templates that cannot be folded");
  model.assumed_tags = assumed_tags(model, has_upos);
  // Format 1's verdicts assume no tag, so those that hang on the UPOS go unused.
  if (model.verdicts == PartModel::lanes && !model.assumed_tags.empty())
    model.verdicts = PartModel::none;
  if (rows.empty()) return;
  in.require(rows.size() >= u64{lexicon.entries.slots()} * model.weights.width * sizeof(i16),
             "too few bytes");
  model.folded_rows = reinterpret_cast<const i16*>(rows.data());
}

inline Section write_folded_rows(const std::vector<i16>& rows) {
  ByteWriter out;
  for (const i16 score : rows) out.write(score);
  return std::move(out).section(2);
}

inline void read_lemma_texts(PartModel& model, ByteReader in) {
  in.version_up_to(1);
  model.lemma_texts = in.text();
  in.bytes(PaddedText::kSlack);
}

inline Section write_lemma_texts(std::string_view texts) {
  ByteWriter out;
  out.text(texts);
  out.bytes.append(PaddedText::kSlack, '\0');
  return std::move(out).section();
}

class PartReader {
 public:
  PartReader(Part part, const SectionViews& sections) : part_(part), sections_(sections) {}

  [[nodiscard]] bool has(std::string_view kind) const {
    return sections_.contains(section_name(part_, kind));
  }

  // What is settled before training: the templates, the labels and the tree.
  [[nodiscard]] PartModel layout(const WordTables& tables, u32 lanes) const {
    PartModel model;
    model.part = part_;
    read_templates(model, reader("templates"), tables);
    read_decoder(model, reader("decoder"));
    if (task_of(part_) == Task::parse) {
      reader("decoder").require(model.labels.size() == lanes, "the wrong number of labels");
    } else {
      model.tree.emplace(reader("tree"), model.labels.size(), lanes);
      reader("tree").require(!model.tree->chained() || part_ == Part::ner,
                             "a chain that only entities may have");
    }
    return model;
  }

  [[nodiscard]] PartModel whole(const WordTables& tables, const Lexicon& lexicon) const {
    Weights weights(reader("weights"));
    if (has("added")) weights.read_added(reader("added"));
    PartModel model = layout(tables, weights.lanes);
    reader("weights").require(model.templates.size() == weights.templates &&
                                  model.exact_templates == weights.exact.size(),
                              "weights for other templates");
    model.weights = std::move(weights);
    model.temperatures.assign(model.templates.size(), 1);
    if (has("temperatures")) read_temperatures(model, reader("temperatures"));
    if (has("guards")) read_guards(model, reader("guards"));
    if (has("dictionary")) model.dictionary.emplace(reader("dictionary"));
    if (has("known")) model.known_lemmas.emplace(reader("known"), model.labels.size());
    if (has("unique")) read_unique_kinds(model, reader("unique"));
    if (has("margins")) read_margins(model, reader("margins"));
    if (has("folded"))
      read_folded_rows(model, reader("folded"), lexicon, sections_.contains("upos.weights"));
    if (has("texts") && model.verdicts == PartModel::targets)
      read_lemma_texts(model, reader("texts"));
    return model;
  }

  [[nodiscard]] ByteReader reader(std::string_view kind) const {
    const std::string name = section_name(part_, kind);
    if (!has(kind)) fail("damaged model: section ", quote(name), " is missing");
    return {sections_.at(name), name};
  }

 private:
  Part part_;
  const SectionViews& sections_;
};

}  // namespace dynfeat::detail
