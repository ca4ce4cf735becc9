// A record of 32-bit hashes for each word, with blank records between sentences.
#pragma once

#include "dynfeat/features/word_cache.hpp"
#include "dynfeat/legacy/part.hpp"
#include "dynfeat/text/columns.hpp"

namespace dynfeat::detail::legacy {

struct Records {
  // So many blanks stand between sentences, and a blank with blanks around it is "no such word".
  u32 reach = 0;
  size_t width = 0;
  std::vector<u32> cells;
  std::vector<Span> sentences;
  WordCache words{65536}, lemmas;
  Lemmas::Scratch spelling;
  u64 block = 0;  // the serial of the block that they describe

  u32* operator[](size_t position) { return &cells[position * width]; }
  [[nodiscard]] u32 size() const {
    return sentences.empty() ? 2 * reach + 1 : sentences.back().end() + reach;
  }
};

// The cells that some parts read: first those of the spelling, and then the others.
class Layout {
 public:
  static constexpr u32 kBlank = 0x5EB1A2C4;

  Layout(const std::vector<const Part*>& parts, const WordTables& tables) {
    add_spelling("word", tables);
    for (const Part* part : parts) {
      reach_ = (std::max)(reach_, reach_of(part->templates));
      for (const Template& feature : part->templates) {
        for (const Atom& atom : feature.atoms) {
          const auto cue = SentenceCues::named(atom.attribute);
          if (atom.source == Atom::spelling) add_spelling(atom.attribute, tables);
          if (atom.source != Atom::spelling) add_other(atom.attribute);
          if (atom.source == Atom::decoder && cue && !cue->table.empty())
            add_spelling(cue->table, tables);
        }
      }
    }
  }

  [[nodiscard]] const std::vector<std::string>& others() const { return others_; }
  [[nodiscard]] u32 width() const { return narrow(spelling_.size() + others_.size()); }
  [[nodiscard]] u64 identity() const { return identity_; }

  [[nodiscard]] u32 cell(std::string_view name, bool of_spelling = false) const {
    const std::vector<std::string>& names = of_spelling ? spelling_ : others_;
    return static_cast<u32>(std::ranges::find(names, name) - names.begin()) +
           (of_spelling ? 0 : narrow(spelling_.size()));
  }

  void start(Records& records) const {
    records.reach = reach_;
    records.width = width();
    records.sentences.clear();
    records.words.reserve(WordCache::kKeyBytes + spelling_.size() * sizeof(u32));
    add_blanks(records, 0);
  }

  // Of the words form_at(0) and on. Returns their positions.
  template <class FormAt>
  Span add_sentence(Records& records, size_t words, const FormAt& form_at) const {
    const Span positions{records.size(), narrow(words)};
    records.sentences.push_back(positions);
    add_blanks(records, positions.end());
    for (size_t i = 0; i < words; ++i)
      prefetch(records.words.place(hash_padded(form_at(i)) ^ identity_));
    for (size_t i = 0; i < words; ++i) {
      const auto [entry, known] = records.words.find(hash_padded(form_at(i)) ^ identity_);
      u32* const record = records[positions.start + i];
      if (known) {
        std::memcpy(record, entry + WordCache::kKeyBytes, spelling_.size() * sizeof(u32));
        continue;
      }
      records.spelling.form.read(form_at(i));
      for (size_t at = 0; at < attributes_.size(); ++at)
        record[at] = attributes_[at].value(records.spelling.form);
      std::memcpy(entry + WordCache::kKeyBytes, record, spelling_.size() * sizeof(u32));
    }
    return positions;
  }

 private:
  void add_spelling(std::string_view name, const WordTables& tables) {
    if (std::ranges::count(spelling_, name) != 0) return;
    spelling_.emplace_back(name);
    attributes_.push_back(WordAttribute::named(name, tables).value());
  }

  void add_other(std::string_view name) {
    if (std::ranges::count(others_, name) == 0) others_.emplace_back(name);
  }

  static void add_blanks(Records& records, size_t first) {
    grow(records.cells, records.size() * records.width);
    std::fill_n(records[first], (records.size() - first) * records.width, kBlank);
  }

  std::vector<std::string> spelling_;
  std::vector<std::string> others_{"question", "distance", "lcount",     "rcount", "rset",
                                   "marker",   "lset",     "deprel",     "path",   "upos",
                                   "xpos",     "ner",      "boundaries", "space"};
  std::vector<WordAttribute> attributes_;
  u32 reach_ = 1;
  u64 identity_ = next_identity();
};

// Writes one task's labels where templates read them.
class LabelCells {
 public:
  // `labels` are those that `write` takes by number.
  template <class Labels>
  LabelCells(const Layout& layout, std::string_view task, size_t count, const Labels& labels) {
    for (std::string_view name : layout.others()) {
      const u32 cell = layout.cell(name);
      if (take_until(name, '.') == task) cells_.emplace_back(cell, name);
    }
    for (u32 label = 0; label < count; ++label) {
      for (const auto& [cell, feature] : cells_) values_.push_back(value(labels[label], feature));
    }
  }

  void write(u32* record, u32 label) const {
    for (size_t i = 0; i < cells_.size(); ++i)
      record[cells_[i].first] = values_[label * cells_.size() + i];
  }

  void write(u32* record, std::string_view label) const {
    for (const auto& [cell, feature] : cells_) record[cell] = value(label, feature);
  }

 private:
  // Of the whole label, or of one item in `Case=Nom|Number=Sing`.
  static u32 value(std::string_view label, std::string_view feature) {
    if (feature.empty()) return text_value(label.empty() ? "_" : label);
    while (!label.empty()) {
      std::string_view item = take_until(label, '|');
      if (take_until(item, '=') == feature) return text_value(item);
    }
    return 0;
  }

  std::vector<std::pair<u32, std::string>> cells_;
  std::vector<u32> values_;
};

}  // namespace dynfeat::detail::legacy
