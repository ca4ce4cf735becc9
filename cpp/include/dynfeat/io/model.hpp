#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "dynfeat/io/overlay.hpp"
#include "dynfeat/io/part_sections.hpp"
#include "dynfeat/tasks/codecs.hpp"

namespace dynfeat::detail {

// A model file, checked and indexed. Immutable, so threads share it.
class Model {
 public:
  static std::shared_ptr<const Model> open(const std::filesystem::path& path) {
    return open(MappedBytes::open(path), display_name(path), &path);
  }

  static std::shared_ptr<const Model> open(MappedBytes bytes, const std::string& source,
                                           const std::filesystem::path* path = nullptr) {
    try {
      ModelFile file(std::move(bytes));
      if (!file.has(Overlay::kSection)) return std::make_shared<const Model>(std::move(file));
      if (path == nullptr) fail("it holds only some tasks, and must be loaded from its folder");
      std::filesystem::path base;
      const auto model = std::make_shared<Model>(Overlay::joined(file, path->parent_path(), base));
      model->base_ = std::move(base);
      return model;
    } catch (const Error& error) {
      fail(source, ": ", error.what());
    }
  }

  explicit Model(ModelFile file)
      : file_(std::move(file)), tables_(read_word_tables(file_.sections())) {
    if (file_.has("lexicon")) lexicon_ = Lexicon(file_.reader("lexicon"));
    LabelNames names;
    root_label_ = names.add("root");
    for (const Part part : kAllParts) {
      const PartReader reader(part, file_.sections());
      if (!reader.has("weights")) continue;
      PartModel& model = parts_[index(part)].emplace(reader.whole(tables_, lexicon_));
      model.first_label = narrow(names.size());
      for (const std::string_view label : model.labels)
        names.add(decode_label(task_of(part), label));
      tasks_.add(task_of(part));
    }
    names_ = std::make_shared<const LabelNames>(std::move(names));
    if ((find(Part::moves) == nullptr) != (find(Part::relations) == nullptr) ||
        (find(Part::splits) != nullptr && find(Part::boundaries) == nullptr)) {
      fail("damaged model: a task lacks one of its parts");
    }
    if (find(Part::moves) != nullptr &&
        (find(Part::moves)->exact_templates == 0) != (find(Part::relations)->exact_templates == 0))
      fail("damaged model: its parser is only partly grouped");
  }

  [[nodiscard]] const ModelFile& file() const { return file_; }
  // The file that holds the tasks that its own file lacks; empty for none.
  [[nodiscard]] const std::filesystem::path& base() const { return base_; }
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
  ModelFile file_;
  std::filesystem::path base_;
  WordTables tables_;
  Lexicon lexicon_;
  std::array<std::optional<PartModel>, kAllParts.size()> parts_;
  std::shared_ptr<const LabelNames> names_;
  u32 root_label_ = 0;
  Tasks tasks_;
};

}  // namespace dynfeat::detail
