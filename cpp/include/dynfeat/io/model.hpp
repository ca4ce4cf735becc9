// A model's sections, checked and indexed. Immutable, so threads share it.
#pragma once

#include <memory>
#include <unordered_map>

#include "dynfeat/io/overlay.hpp"
#include "dynfeat/legacy/part.hpp"
#include "dynfeat/tasks/codecs.hpp"
#include "dynfeat/tasks/parser.hpp"
#include "dynfeat/tasks/token_decider.hpp"

namespace dynfeat::detail {

class Model {
 public:
  static std::shared_ptr<const Model> open(const std::filesystem::path& path) {
    return open(MappedBytes::open(path), display_name(path), &path);
  }

  static std::shared_ptr<const Model> open(MappedBytes bytes, const std::string& source,
                                           const std::filesystem::path* path = nullptr) {
    try {
      ModelFile file(std::move(bytes));
      std::filesystem::path base;
      if (file.has(Overlay::kSection)) {
        if (path == nullptr) fail("it holds only some tasks, and must be loaded from its folder");
        file = Overlay::joined(file, path->parent_path(), base);
      }
      const auto model = std::make_shared<Model>(file.sections());
      model->file_ = std::move(file);
      model->base_ = std::move(base);
      return model;
    } catch (const Error& error) {
      fail(source, ": ", error.what());
    }
  }

  // The sections must outlive it. Training opens some whose parts have no weights yet.
  explicit Model(SectionViews given)
      : sections_(std::move(given)), tables_(read_word_tables(sections_)) {
    for (const Part part : kAllParts) {
      const OwnedSections sections(sections_, part_name(part));
      if (sections.has("layout")) {
        outlines_[index(part)] = &parts_[index(part)].emplace(part, sections, tables_);
      } else if (sections.has("weights")) {
        outlines_[index(part)] = &older_parts_[index(part)].emplace(part, sections_, tables_);
      }
    }
    check_pairs();
    for (std::optional<PartModel>& part : parts_) {
      if (part) finish(*part);
    }
    name_labels();
  }

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  [[nodiscard]] const SectionViews& sections() const { return sections_; }
  [[nodiscard]] const ModelFile& file() const {
    if (!file_) fail("the model is not finished");
    return *file_;
  }
  // The file that holds the tasks that its own file lacks; empty for none.
  [[nodiscard]] const std::filesystem::path& base() const { return base_; }
  [[nodiscard]] const WordTables& tables() const { return tables_; }
  [[nodiscard]] const std::shared_ptr<const LabelNames>& names() const { return names_; }
  [[nodiscard]] static u32 root_label() { return 1; }
  [[nodiscard]] Tasks tasks() const { return tasks_; }

  // Null for a part that it lacks. A part that it has is of today's format, or of an older one.
  [[nodiscard]] const PartOutline* outline(Part part) const { return outlines_[index(part)]; }
  [[nodiscard]] const PartModel* find(Part part) const { return pointer_to(parts_[index(part)]); }
  [[nodiscard]] const legacy::Part* find_older(Part part) const {
    return pointer_to(older_parts_[index(part)]);
  }

  // Whose labels the task gives.
  [[nodiscard]] const PartOutline* labeller_of(Task task) const {
    for (size_t i = outlines_.size(); i-- > 0;) {
      if (outlines_[i] != nullptr && outlines_[i]->tasks.contains(task)) return outlines_[i];
    }
    return nullptr;
  }

  // Sorted, as a document shows them. There are none for lemmas.
  [[nodiscard]] std::vector<std::string_view> labels_of(Task task) const {
    std::set<std::string_view> labels;
    if (const PartOutline* part = labeller_of(task)) {
      for (const u32 number : part->names[index(task)]) {
        if (number != 0) labels.insert((*names_)[number]);
      }
      if (task == Task::parse) labels.insert("root");
    }
    return {labels.begin(), labels.end()};
  }

  // The tasks whose labels it reads. Those that a tagger has before it count, since they narrow it.
  [[nodiscard]] Tasks prerequisites(Task task) const {
    const PartOutline* part = labeller_of(task);
    if (part == nullptr) return {};
    Tasks needed = part->reads;
    if (task == Task::parse) needed.add(outline(Part::moves)->reads);
    for (const Task earlier : kTagTasks) {
      if (earlier < task && part->tasks.contains(earlier)) needed.add(earlier);
    }
    return needed;
  }

 private:
  template <class T>
  static const T* pointer_to(const std::optional<T>& found) {
    return found ? &*found : nullptr;
  }

  void check_pairs() const {
    const auto kind = [this](Part part) {
      return find(part) != nullptr ? 1 : outline(part) != nullptr ? 2 : 0;
    };
    const auto agree = [&](Part first, Part second) {
      return kind(first) == kind(second) &&
             (kind(first) != 1 || find(first)->attributes == find(second)->attributes);
    };
    if (!agree(Part::moves, Part::relations) ||
        (kind(Part::splits) != 0 && !agree(Part::boundaries, Part::splits)))
      fail("damaged model: a task lacks one of its parts");
  }

  void finish(PartModel& part) {
    const OwnedSections sections(sections_, part_name(part.part));
    const PartModel* const relations =
        task_of(part.part) == Task::parse ? find(Part::relations) : nullptr;
    if (part.part == Part::moves && relations->templates.empty()) {
      part.scores =
          relation_score(kRight, narrow(relations->labels.size()), relations->labels.size());
      sections["layout"].require(!sections.has("linear"), "no templates for its relations");
    }
    if (part.part == Part::boundaries || part.part == Part::relations) {
      const size_t contexts = part.part == Part::boundaries ? kBoundaryContexts : kArcContexts;
      sections["candidates"].require(part.candidates.value().sets() == contexts,
                                     "the wrong number of sets");
    }
    const Featurizer& featurizer = featurizer_named(part.attributes);
    part.read_weights(sections, featurizer, relations != nullptr ? relations->labels.size() : 0);
    // These read summaries of all the tags.
    if (part.part == Part::lemma || relations != nullptr) part.reads.add(featurizer.tags());
  }

  const Featurizer& featurizer_named(std::string_view name) {
    if (const auto found = featurizers_.find(name); found != featurizers_.end())
      return found->second;
    const OwnedSections sections(sections_, name);
    std::map<Part, CandidateTable> candidates;
    for (const Part part : kAllParts) {
      if (!sections.has(part_name(part))) continue;
      // A part that has since been replaced has still left its cell in the lexicon.
      const bool is_used = find(part) != nullptr && find(part)->attributes == name;
      candidates.try_emplace(part, sections[part_name(part)],
                             is_used ? find(part)->labels.size() : ~0U);
    }
    Featurizer& made =
        featurizers_.try_emplace(name, sections["values"], tables_, std::move(candidates))
            .first->second;
    if (sections.has("lexicon")) made.read_lexicon(sections["lexicon"]);
    return made;
  }

  void name_labels() {
    LabelNames names;
    std::unordered_map<std::string, u32> numbers{{"root", names.add("root")}};
    for (PartOutline* const part : outlines_) {
      for (const Task task : kAllTasks) {
        if (part == nullptr || !part->tasks.contains(task)) continue;
        tasks_.add(task);
        if (task == Task::tokenize || task == Task::lemma || part->part == Part::moves) continue;
        for (size_t label = 0; label < part->labels.size(); ++label) {
          const std::string_view field = part->field(label, task);
          const auto [entry, is_new] =
              numbers.try_emplace(decode_label(task, field), narrow(names.size()));
          if (is_new) names.add(entry->first);
          part->names[index(task)].push_back(field.empty() ? 0 : entry->second);
        }
      }
    }
    names_ = std::make_shared<const LabelNames>(std::move(names));
  }

  SectionViews sections_;
  std::optional<ModelFile> file_;
  std::filesystem::path base_;
  WordTables tables_;
  std::map<std::string_view, Featurizer> featurizers_;
  std::array<std::optional<PartModel>, kAllParts.size()> parts_;
  std::array<std::optional<legacy::Part>, kAllParts.size()> older_parts_;
  std::array<PartOutline*, kAllParts.size()> outlines_{};
  std::shared_ptr<const LabelNames> names_;
  Tasks tasks_;
};

}  // namespace dynfeat::detail
