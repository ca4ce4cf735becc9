#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "dynfeat/features/lexicon.hpp"
#include "dynfeat/io/model_file.hpp"
#include "dynfeat/tasks/arc_eager.hpp"
#include "dynfeat/tasks/lifted_arcs.hpp"
#include "dynfeat/tasks/part_model.hpp"
#include "dynfeat/tasks/tokenizer.hpp"

namespace dynfeat::detail {

// Entities are BILOU inside and IOB2 outside; a lifted arc shows only its own relation.
inline std::string public_label(Part part, std::string_view label) {
  if (part == Part::relations) return std::string(LiftedArcs::plain(label));
  if (part == Part::feats && label == "_") return {};
  std::string shown(label);
  if (part == Part::ner && label.starts_with("U-")) shown[0] = 'B';
  if (part == Part::ner && label.starts_with("L-")) shown[0] = 'I';
  return shown;
}

// A model file, checked and indexed. Immutable, so threads share it.
class Model {
 public:
  static std::shared_ptr<const Model> open(MappedBytes bytes, const std::string& source) {
    try {
      return std::make_shared<const Model>(ModelFile(std::move(bytes)));
    } catch (const Error& error) {
      fail(source, ": ", error.what());
    }
  }

  explicit Model(ModelFile file) : file_(std::move(file)) {
    // Unknown sections are ignored, unless a later release says here that the model needs them.
    if (file_.has("requires"))
      fail("the model needs ", quote(file_.section("requires")),
           ", which is newer than this dynfeat; upgrade dynfeat");
    for (const auto& [name, bytes] : file_.sections()) {
      if (name.starts_with("table."))
        tables_.emplace(name.substr(6), WordTable(file_.reader(name)));
    }
    if (file_.has("lexicon")) lexicon_ = Lexicon(file_.reader("lexicon"));
    LabelNames names;
    root_label_ = names.add("root");
    for (const Part part : kAllParts) {
      if (!file_.has(section(part, "weights"))) continue;
      PartModel& model = parts_[index(part)].emplace(read_part(part));
      model.first_label = narrow(names.size());
      for (const std::string_view label : model.labels) names.add(public_label(part, label));
      tasks_.add(task_of(part));
    }
    names_ = std::make_shared<const LabelNames>(std::move(names));
    if ((find(Part::moves) == nullptr) != (find(Part::relations) == nullptr) ||
        (find(Part::splits) != nullptr && find(Part::boundaries) == nullptr)) {
      fail("damaged model: a task lacks one of its parts");
    }
  }

  [[nodiscard]] const ModelFile& file() const { return file_; }
  [[nodiscard]] const WordTables& tables() const { return tables_; }
  [[nodiscard]] const Lexicon& lexicon() const { return lexicon_; }
  [[nodiscard]] const std::shared_ptr<const LabelNames>& names() const { return names_; }
  [[nodiscard]] u32 root_label() const { return root_label_; }
  [[nodiscard]] Tasks tasks() const { return tasks_; }
  [[nodiscard]] const PartModel* find(Part part) const {
    const std::optional<PartModel>& model = parts_[index(part)];
    return model ? &*model : nullptr;
  }

 private:
  static std::string section(Part part, std::string_view kind) {
    return concat(part_name(part), ".", kind);
  }

  [[nodiscard]] PartModel read_part(Part part) const {
    PartModel model;
    model.part = part;
    model.weights = Weights(file_.reader(section(part, "weights")));
    const std::string heading = concat("[", part_name(part), "]\n");
    model.templates = TemplateReader(part, tables_, "damaged model: " + section(part, "templates"))
                          .read(concat(heading, file_.section(section(part, "templates"))));
    ByteReader in = file_.reader(section(part, "decoder"));
    in.require(model.templates.size() == model.weights.blocks.size(),
               "weights for other templates");
    read_labels(model, in);
    model.repairs = in.read<u32>() != 0;
    model.folded_templates =
        in.between(0, narrow(model.templates.size()), "too many folded templates");
    if (task_of(part) != Task::parse) {
      model.tree.emplace(file_.reader(section(part, "tree")), model.labels.size(),
                         model.weights.lanes);
    }
    in.require(!model.tree || !model.tree->chained() || part == Part::ner,
               "a chain that only entities may have");
    if (file_.has(section(part, "guards"))) {
      ByteReader guards = file_.reader(section(part, "guards"));
      while (model.guards.size() < model.labels.size()) model.guards.push_back(guards.text());
    }
    if (file_.has(section(part, "margins"))) read_margins(model);
    if (file_.has(section(part, "folded"))) read_folded_rows(model);
    return model;
  }

  static void read_labels(PartModel& model, ByteReader& in) {
    const u32 count = in.between(1, LabelTree::kMaxLabels, "an impossible number of labels");
    for (u32 i = 0; i < count; ++i) {
      model.labels.push_back(in.text());
      in.require(find_invalid_utf8(model.labels.back()) == std::string_view::npos,
                 "a label that is not UTF-8");
    }
    in.require((model.part != Part::boundaries || count == kBoundaryCount) &&
                   (model.part != Part::moves || count == kMoveCount) &&
                   (task_of(model.part) != Task::parse || count == model.weights.lanes),
               "the wrong number of labels");
  }

  void read_margins(PartModel& model) const {
    ByteReader in = file_.reader(section(model.part, "margins"));
    for (std::vector<i16>& margins : model.margins) {
      for (size_t i = 0; i < model.templates.size(); ++i) {
        margins.push_back(in.read<i16>());
        in.require(margins.back() >= 0, "a negative margin");
      }
    }
  }

  void read_folded_rows(PartModel& model) const {
    ByteReader in = file_.reader(section(model.part, "folded"));
    in.require(
        model.tree && !model.tree->deep() && model.folded_templates > 0 &&
            !lexicon_.columns.empty() &&
            std::all_of(model.templates.begin(), model.templates.begin() + model.folded_templates,
                        [](const Template& feature) { return feature.reads_own_spelling(); }),
        "rows for templates that cannot be folded");
    model.has_verdicts = true;
    if (file_.section(section(model.part, "folded")).empty()) return;
    const u64 bytes = u64{lexicon_.entries.slots()} * model.weights.width * sizeof(i16);
    model.folded_rows = reinterpret_cast<const i16*>(in.bytes(bytes).data());
  }

  ModelFile file_;
  WordTables tables_;
  Lexicon lexicon_;
  std::array<std::optional<PartModel>, kAllParts.size()> parts_;
  std::shared_ptr<const LabelNames> names_;
  u32 root_label_ = 0;
  Tasks tasks_;
};

}  // namespace dynfeat::detail
