#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dynfeat/features/lexicon.hpp"
#include "dynfeat/features/records.hpp"
#include "dynfeat/features/templates.hpp"

namespace dynfeat::detail {

// What a set of parts reads from its records.
struct Needs {
  std::vector<std::string> spelling;  // word attributes, and verdicts that only the lexicon has
  std::vector<std::string> others{"question", "path"};
  u32 padding = 1;
  bool parser = false;

  static void add_once(std::vector<std::string>& names, std::string_view name) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
  }

  static Needs of(Part part, const std::vector<Template>& templates) {
    return Needs().add(part, templates);
  }

  Needs& add(Part part, const std::vector<Template>& templates) {
    if (task_of(part) == Task::parse) {
      parser = true;
      add_once(spelling, "word");  // for `marker`
    }
    for (const Template& feature : templates) {
      for (const Atom& atom : feature.atoms) {
        padding = (std::max)(padding, static_cast<u32>(std::abs(atom.offset)));
        if (atom.source == Atom::decoder && task_of(part) == Task::parse) continue;
        add_once(atom.source == Atom::spelling ? spelling : others, atom.attribute);
      }
    }
    return *this;
  }

  Needs& without_parser_state() {
    parser = false;
    return *this;
  }
};

// Lays out the cells of a record, and fills in those that follow from a word's spelling.
class Featurizer {
 public:
  Featurizer(const Needs& needs, const WordTables& tables, const Lexicon& lexicon)
      : entries_(lexicon.entries), padding_(needs.padding) {
    // A record starts as a copy of the word's entry, cut after the last cell that is needed.
    columns_.assign(lexicon.columns.begin(), lexicon.columns.end());
    size_t used = columns_.empty() ? 0 : 1;
    for (const std::string& name : needs.spelling) {
      const std::optional<u32> column = find_column(name);
      if (!column && !columns_.empty()) fail("damaged model: the lexicon lacks ", quote(name));
      if (column) used = (std::max)(used, size_t{*column} + 1);
    }
    copied_ = narrow(round_up(used, Lexicon::kCellsABlock));
    columns_.resize((std::max)(copied_, 1U));
    if (needs.parser) lay_out_for_parser(needs);
    for (const std::string& name : needs.spelling) {
      Needs::add_once(columns_, name);
      if (auto attribute = WordAttribute::named(name, tables)) {
        attribute->add_tables(tables_);
        attributes_.emplace_back(column(name), std::move(*attribute));
      }
    }
    for (const std::string& name : needs.others) Needs::add_once(columns_, name);
    width_ = narrow(round_up(columns_.size(), needs.parser ? kCellsALine : 4));
    space_ = find_column("space").value_or(0);
  }

  [[nodiscard]] u32 width() const { return width_; }
  [[nodiscard]] u32 padding() const { return padding_; }
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] u32 parser_cells() const { return parser_cells_; }

  [[nodiscard]] std::optional<u32> find_column(std::string_view name) const {
    const auto found = std::find(columns_.begin(), columns_.end(), name);
    if (found == columns_.end()) return std::nullopt;
    return static_cast<u32>(found - columns_.begin());
  }
  [[nodiscard]] u32 column(std::string_view name) const {
    const std::optional<u32> found = find_column(name);
    if (!found) fail("no attribute is named ", quote(name));
    return *found;
  }

  // Pairs of an attribute's cell here and its cell there.
  [[nodiscard]] std::vector<std::pair<u32, u32>> cells_shared_with(const Featurizer& other) const {
    std::vector<std::pair<u32, u32>> shared;
    for (u32 cell = 0; cell < columns_.size(); ++cell) {
      const std::string& name = columns_[cell];
      if (name.empty() || name == "question" || name == "path") continue;
      if (const std::optional<u32> found = other.find_column(name))
        shared.emplace_back(cell, *found);
    }
    return shared;
  }

  void start(Records& records) const { records.start(width(), padding_); }

  // Fills the records of sentences `first` onwards.
  void describe(Records& records, Spelling& spelling, size_t first = 0) const {
    const std::vector<Span>& sentences = records.sentences();
    // Each sentence's entries travel from memory while the one before it is copied.
    if (first < sentences.size()) look_up(records, sentences[first]);
    for (size_t i = first; i < sentences.size(); ++i) {
      if (i + 1 < sentences.size()) look_up(records, sentences[i + 1]);
      fill(records, sentences[i], spelling);
      if (space_ != 0) mark_spaces(records, sentences[i]);
    }
  }

  void mark_space(u32* record, bool touches_next) const {
    if (space_ != 0) record[space_] = to_value(touches_next ? kOddB : kOddC);
  }

 private:
  static constexpr size_t kCellsALine = kCacheLine / sizeof(u32);

  // What the first templates read shares one cache line. The links between words have the line
  // before it, which they share with what only the last templates read.
  void lay_out_for_parser(const Needs& needs) {
    Needs::add_once(columns_, "question");
    Needs::add_once(columns_, "path");
    parser_cells_ = narrow(round_up(columns_.size() + kDeprel, kCellsALine)) - kDeprel;
    for (auto name = needs.spelling.rbegin(); name != needs.spelling.rend(); ++name) {
      if (columns_.size() < parser_cells_) Needs::add_once(columns_, *name);
    }
    columns_.resize(parser_cells_ + kDeprel);
    columns_.insert(columns_.end(), kParserAttributes.begin(), kParserAttributes.end());
    for (const std::string& name : needs.others) Needs::add_once(columns_, name);
  }

  void look_up(Records& records, Span sentence) const {
    const PerfectTable entries = entries_;
    const std::string_view* forms = records.forms.data();
    u64* hashes = records.hashes.data();
    u32* slots = records.slots.data();
    const size_t bytes = copied_ * sizeof(u32);
    for (u32 position = sentence.start; position < sentence.end(); ++position) {
      const u64 key = hashes[position] = hash_padded(forms[position]);
      if (bytes == 0) continue;
      const u32 slot = slots[position] = entries.slot(key);
      for (size_t at = 0; at < bytes; at += kCacheLine) prefetch(entries.row(slot) + at);
      prefetch(entries.row(slot) + bytes - 1);
    }
  }

  void fill(Records& records, Span sentence, Spelling& spelling) const {
    constexpr size_t kBlockBytes = Lexicon::kCellsABlock * sizeof(u32);
    const PerfectTable entries = entries_;
    const u64* hashes = records.hashes.data();
    const u32* slots = records.slots.data();
    const size_t bytes = copied_ * sizeof(u32), width = records.width();
    u32* record = records[sentence.start];
    for (u32 position = sentence.start; position < sentence.end(); ++position, record += width) {
      const char* entry = bytes == 0 ? nullptr : entries.row(slots[position]);
      if (entry != nullptr && load<u32>(entry) == static_cast<u32>(hashes[position])) {
        for (size_t at = 0; at < bytes; at += kBlockBytes) {
          std::memcpy(reinterpret_cast<char*>(record) + at, entry + at, kBlockBytes);
        }
        record[0] = slots[position];
        continue;
      }
      record[0] = Records::kUnlisted;
      describe_unlisted(records, position, spelling);
    }
  }

  DYNFEAT_NOINLINE void describe_unlisted(Records& records, u32 position,
                                          Spelling& spelling) const {
    u32* record = records[position];
    const auto [values, known] =
        records.recent_words.find(records.hashes[position] ^ identity_, attributes_.size());
    if (!known) {
      spelling.read(records.forms[position]);
      const u64 key = hash_padded(spelling.lower());
      for (const WordTable* table : tables_) table->prefetch_bucket(key);
      for (const WordTable* table : tables_) table->prefetch_row(key);
      for (size_t i = 0; i < attributes_.size(); ++i)
        values[i] = attributes_[i].second.value(spelling);
    }
    for (size_t i = 0; i < attributes_.size(); ++i) record[attributes_[i].first] = values[i];
  }

  // The tokeniser's units are views into one text, so a gap between two is white space.
  void mark_spaces(Records& records, Span sentence) const {
    for (u32 position = sentence.start; position < sentence.end(); ++position) {
      const std::string_view form = records.forms[position];
      const bool touches = position + 1 < sentence.end() &&
                           form.data() + form.size() == records.forms[position + 1].data();
      mark_space(records[position], touches);
    }
  }

  PerfectTable entries_;
  std::vector<std::string> columns_;
  std::vector<std::pair<u32, WordAttribute>> attributes_;
  std::vector<const WordTable*> tables_;  // that those read
  u64 identity_ = next_identity();        // keeps featurizers apart in a shared RecentWords
  u32 padding_;
  u32 width_ = 0, parser_cells_ = 0;
  u32 copied_ = 0;
  u32 space_ = 0;
};

}  // namespace dynfeat::detail
