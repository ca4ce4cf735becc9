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

  static void add_once(std::vector<std::string>& names, std::string_view name) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
  }

  static Needs of(Part part, const std::vector<Template>& templates) {
    return Needs().add(part, templates);
  }

  Needs& add(Part part, const std::vector<Template>& templates) {
    const bool parser = task_of(part) == Task::parse;  // which has records of its own
    if (parser) add_once(spelling, "word");            // for `marker`
    for (const Template& feature : templates) {
      for (const Atom& atom : feature.atoms) {
        if (!parser) padding = (std::max)(padding, static_cast<u32>(std::abs(atom.offset)));
        if (parser && atom.source == Atom::decoder) continue;
        add_once(atom.source == Atom::spelling ? spelling : others, atom.attribute);
        const auto cue = SentenceCues::named(atom.attribute);
        if (!cue || atom.source != Atom::decoder) continue;
        add_once(others, "space");
        if (!cue->table.empty()) add_once(spelling, cue->table);
      }
    }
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
    for (const std::string& name : needs.spelling) {
      Needs::add_once(columns_, name);
      if (auto attribute = WordAttribute::named(name, tables)) {
        attribute->add_tables(tables_);
        attributes_.emplace_back(column(name), std::move(*attribute));
      }
    }
    for (const std::string& name : needs.others) {
      Needs::add_once(columns_, name);
      if (const auto cue = SentenceCues::named(name)) add_cue(*cue, column(name));
      const auto source = lattice_source(name, tables);
      if (!source) continue;
      if (known_tokens_ != nullptr && known_tokens_ != source->first)
        fail("the templates read two tables of known tokens");
      known_tokens_ = source->first;
      lattice_cells_.emplace_back(column(name), source->second);
    }
    width_ = narrow(round_up(columns_.size(), 4));
    space_ = find_column("space").value_or(0);
  }

  [[nodiscard]] u32 width() const { return width_; }
  [[nodiscard]] u32 padding() const { return padding_; }
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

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

  // Counted in 16 bits, the place of an attribute's high half, which is what grouped templates
  // read.
  [[nodiscard]] u32 half(std::string_view name) const { return 2 * column(name) + 1; }

  void start(Records& records) const { records.start(width(), padding_); }

  // Fills the records of sentences `first` onwards.
  void describe(Records& records, Spelling& spelling, size_t first = 0) const {
    // The usual sizes of a copy are constants, which makes it a few instructions.
    const size_t blocks = copied_ / Lexicon::kCellsABlock;
    const auto with = [&]<size_t... Blocks>(std::index_sequence<Blocks...>) {
      return (
          (blocks == Blocks &&
           (describe(records, spelling, first, std::integral_constant<size_t, Blocks>{}), true)) ||
          ...);
    };
    if (!with(std::index_sequence<2, 3, 4, 5, 6>{})) describe(records, spelling, first, blocks);
  }

  void mark_space(u32* record, bool touches_next) const {
    if (space_ != 0) record[space_] = space_value(touches_next);
  }

  // The table that a lattice is to be made from; null if no template reads one.
  [[nodiscard]] const WordTable* known_tokens() const { return known_tokens_; }

  // The lattice's units from `unit` on are those at these positions.
  void mark_lattice(Records& records, Span positions, const TokenLattice& lattice,
                    size_t unit) const {
    for (const auto& [cell, kind] : lattice_cells_) {
      for (u32 i = 0; i < positions.size; ++i)
        records[positions.start + i][cell] = lattice.value(unit + i, kind);
    }
  }

  // How many units on either side of one can change what its templates read.
  [[nodiscard]] u32 reach() const { return padding_ + (cues_.wanted() ? SentenceCues::kReach : 0); }

  // Once the passage's spaces are marked.
  void mark_cues(Records& records, Span passage) const {
    if (!cues_.wanted()) return;
    cues_.mark(records, passage,
               [this](const u32* record) { return record[space_] == space_value(true); });
  }

 private:
  static constexpr size_t kBlockBytes = Lexicon::kCellsABlock * sizeof(u32);

  void add_cue(SentenceCues::Attribute cue, u32 cell) {
    cues_.cells[cue.kind] = cell;
    if (cue.table.empty()) return;
    if (cues_.class_cell != 0 && cues_.class_cell != column(cue.table))
      fail("the templates count verbs in two tables");
    cues_.class_cell = column(cue.table);
  }

  template <class Blocks>
  void describe(Records& records, Spelling& spelling, size_t first, Blocks blocks) const {
    const std::vector<Span>& sentences = records.sentences();
    // Each sentence's entries travel from memory while the one before it is copied.
    if (first < sentences.size()) look_up(records, sentences[first], blocks);
    for (size_t i = first; i < sentences.size(); ++i) {
      if (i + 1 < sentences.size()) look_up(records, sentences[i + 1], blocks);
      fill(records, sentences[i], spelling, blocks);
      if (space_ != 0) mark_spaces(records, sentences[i]);
    }
  }

  template <class Blocks>
  void look_up(Records& records, Span sentence, Blocks blocks) const {
    const PerfectTable entries = entries_;
    const std::string_view* forms = records.forms.data();
    u64* hashes = records.hashes.data();
    u32* slots = records.slots.data();
    for (size_t at = sentence.start, end = sentence.end(); at < end; ++at) {
      const u64 key = hashes[at] = hash_padded(forms[at]);
      slots[at] = blocks != 0 ? entries.slot(key) : 0;
      const char* entry = entries.row(slots[at]);
      for (size_t block = 0; block < blocks; block += 2) prefetch(entry + block * kBlockBytes);
      if (blocks != 0 && blocks % 2 == 0) prefetch(entry + blocks * kBlockBytes - 1);
    }
  }

  template <class Blocks>
  void fill(Records& records, Span sentence, Spelling& spelling, Blocks blocks) const {
    const PerfectTable entries = entries_;
    const u64* hashes = records.hashes.data();
    const u32* slots = records.slots.data();
    const size_t width = records.width();
    u32* record = records[sentence.start];
    for (size_t at = sentence.start, end = sentence.end(); at < end; ++at, record += width) {
      const char* entry = entries.row(slots[at]);
      if (blocks != 0 && load<u32>(entry) == static_cast<u32>(hashes[at])) [[likely]] {
        std::memcpy(record, entry, blocks * kBlockBytes);
        record[0] = slots[at];
      } else {
        record[0] = Records::kUnlisted;
        describe_unlisted(records, narrow(at), spelling);
      }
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
    const std::string_view* form = &records.forms[sentence.start];
    const size_t width = records.width();
    u32* cell = records[sentence.start] + space_;
    for (u32 left = sentence.size; left > 0; --left, ++form, cell += width)
      *cell = space_value(left > 1 && form->data() + form->size() == form[1].data());
  }

  static u32 space_value(bool touches_next) {
    return to_value(kOddC) + narrow(opaque(touches_next)) * (to_value(kOddB) - to_value(kOddC));
  }

  PerfectTable entries_;
  std::vector<std::string> columns_;
  std::vector<std::pair<u32, WordAttribute>> attributes_;
  std::vector<const WordTable*> tables_;  // that those read
  u64 identity_ = next_identity();        // keeps featurizers apart in a shared RecentWords
  const WordTable* known_tokens_ = nullptr;
  std::vector<std::pair<u32, TokenLattice::Kind>> lattice_cells_;
  SentenceCues cues_;
  u32 padding_;
  u32 width_ = 0;
  u32 copied_ = 0;
  u32 space_ = 0;
};

}  // namespace dynfeat::detail
