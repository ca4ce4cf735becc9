// Fills in records, for the parts that were trained together. A record has the decoders' cells,
// then those that follow from the word's tags, and then those that follow from its spelling.
#pragma once

#include "dynfeat/features/candidate_table.hpp"
#include "dynfeat/features/decoder_attributes.hpp"
#include "dynfeat/features/numbering.hpp"
#include "dynfeat/features/records.hpp"
#include "dynfeat/features/tag_attribute.hpp"

namespace dynfeat::detail {

// What the parser and the tagger tell apart among marks.
enum Mark : u8 { kOtherMark, kCommaMark, kOpeningMark, kClosingMark, kQuotationMark, kMarks };

inline Mark mark_of(std::string_view word) {
  const char32_t first = word.empty() ? 0 : decode(word, 0).point;
  const auto is_among = [first](std::u32string_view marks) {
    return marks.find(first) < marks.size();
  };
  if (is_among(U",;:\u3001\uFF0C\uFF1A\uFF1B\u060C") || word.starts_with("--")) return kCommaMark;
  if (is_among(U"([{\u00AB\uFF08\u300A\u300C\u3010")) return kOpeningMark;
  if (is_among(U")]}\u00BB\uFF09\u300B\u300D\u3011")) return kClosingMark;
  return first == '"' ? kQuotationMark : kOtherMark;
}

class Featurizer {
 public:
  struct Attribute {
    std::string_view name;
    Numbering numbering;
    std::optional<WordAttribute> of_spelling;  // else it is of the tags
    u32 cell = 0;
  };

  // The last cells of the tags: the word's Category, and hashes of its UPOS and of all its tags.
  static constexpr u32 kTagSummaryCells = 5;

  // What a model stores. An attribute has its name, whether it is of the spelling, and its values.
  using Values = std::tuple<std::string, bool, std::vector<u32>>;
  static Section write(Tasks tags, const std::vector<Values>& attributes) {
    ByteWriter out;
    for (const Task task : kTagTasks) out.write(u32{tags.contains(task) ? 1U : 0U});
    out.write(narrow(attributes.size()));
    for (const auto& [name, of_spelling, values] : attributes) {
      out.text(name);
      out.write(u32{of_spelling ? 1U : 0U});
      Numbering::write(out, values);
    }
    return std::move(out).section();
  }

  // `candidates` are by word, for the parts that have such.
  Featurizer(ByteReader in, const WordTables& tables, std::map<Part, CandidateTable> candidates)
      : candidates_(std::move(candidates)) {
    in.version_up_to(1);
    for (const Task task : kTagTasks) {
      if (in.read<u32>() != 0) tags_.add(task);
    }
    for (u32 left = in.between(1, 4096, "an impossible number of attributes"); left > 0; --left) {
      const std::string_view name = in.text();
      const auto of_spelling =
          in.read<u32>() != 0 ? WordAttribute::named(name, tables) : std::nullopt;
      in.require(of_spelling || !tags_read_by(name).empty(), "an unknown attribute");
      attributes_.push_back({name, Numbering(in), of_spelling});
    }
    in.require(attributes_[0].name == "word", "no attribute `word`");
    lay_out();
  }

  Featurizer(const Featurizer&) = delete;
  Featurizer& operator=(const Featurizer&) = delete;

  // The lexicon has the spelling's cells for common words, so that such a word costs one lookup for
  // all tasks. It changes no answer: other words get the same cells the slow way.
  void read_lexicon(ByteReader in) {
    in.version_up_to(1);
    in.require(in.read<u32>() == entry_bytes(), "entries of the wrong size");
    lexicon_ = PerfectTable(in, entry_bytes());
  }

  // The forms are distinct, and lie in a PaddedText.
  [[nodiscard]] Section write_lexicon(const std::vector<std::string_view>& forms) const {
    std::vector<u64> keys(forms.size());
    std::ranges::transform(forms, keys.begin(), hash_padded);
    ByteWriter out;
    out.write(entry_bytes());
    Spelling spelling;
    TableWriter(keys).write(out, entry_bytes(), [&](size_t i, char* entry) {
      std::memcpy(entry, &keys[i], WordCache::kKeyBytes);
      describe_word(forms[i], spelling, entry);
    });
    return std::move(out).section();
  }

  [[nodiscard]] u32 cells_a_record() const { return cells_; }
  [[nodiscard]] u32 tag_cells() const { return spelling_ - kDecoderCells; }
  [[nodiscard]] u32 category_cell() const { return spelling_ - kTagSummaryCells; }
  [[nodiscard]] u32 mark_cell() const { return spelling_ + kKeyCells; }
  [[nodiscard]] u32 word_cell() const { return attributes_[0].cell; }
  // The tasks that its tags' cells follow from.
  [[nodiscard]] Tasks tags() const { return tags_; }
  [[nodiscard]] const std::vector<Attribute>& attributes() const { return attributes_; }

  [[nodiscard]] const Attribute& attribute(std::string_view name) const {
    const auto found = std::ranges::find(attributes_, name, &Attribute::name);
    if (found == attributes_.end())
      fail("damaged model: the attribute ", quote(name), " is missing");
    return *found;
  }

  // Of a part: its table, or null if any word may have any label; and the cell of a word's answer.
  [[nodiscard]] std::pair<const CandidateTable*, u32> candidates(Part part) const {
    const auto found = candidates_.find(part);
    if (found == candidates_.end()) return {nullptr, 0};
    return {&found->second,
            first_answer_ + static_cast<u32>(std::distance(candidates_.begin(), found))};
  }

  // Fills in the spelling's cells.
  void describe(Records& records, Spelling& spelling) const {
    const std::vector<Span>& sentences = records.sentences();
    records.unlisted.clear();
    // Each sentence's entries travel from memory while the one before it is copied.
    if (!sentences.empty()) look_up(records, sentences[0]);
    for (size_t i = 0; i < sentences.size(); ++i) {
      if (i + 1 < sentences.size()) look_up(records, sentences[i + 1]);
      copy_entries(records, sentences[i]);
    }
    for (const u32 at : records.unlisted) {
      const auto [entry, known] = records.words.find(records.hashes[at] ^ identity_);
      if (!known) describe_word(records.forms[at], spelling, entry);
      std::memcpy(records[at] + spelling_, entry, entry_bytes());
    }
  }

  // Writes `tag_cells()` cells.
  void describe_tags(WordTags tags, u16* cells) const {
    tags = tags_among(tags, tags_);
    for (const Attribute& attribute : attributes_) {
      if (!attribute.of_spelling)
        cells[attribute.cell - kDecoderCells] =
            attribute.numbering[tag_value(attribute.name, tags)];
    }
    u16* const summary = cells + tag_cells() - kTagSummaryCells;
    const std::array hashes{tag_value("upos", tags), tag_value("upos+xpos+feats", tags)};
    summary[0] = Category(tags).cell();
    std::memcpy(summary + 1, hashes.data(), sizeof hashes);
  }

  // The same, through the records' cache. The tags lie in a PaddedText, or are empty.
  void describe_tags(const WordTags& tags, Records& records, u32 position) const {
    u64 key = identity_;
    for (const std::string_view tag : tags)
      key = (key ^ (tag.empty() ? 1 : hash_padded(tag))) * kOddA;
    records.tags.reserve(WordCache::kKeyBytes + tag_cells() * sizeof(u16));
    const auto [entry, known] = records.tags.find(scramble(key));
    u16* const cells = records[position] + kDecoderCells;
    if (known) {
      std::memcpy(cells, entry + WordCache::kKeyBytes, tag_cells() * sizeof(u16));
    } else {
      describe_tags(tags, cells);
      std::memcpy(entry + WordCache::kKeyBytes, cells, tag_cells() * sizeof(u16));
    }
  }

  // A cell of the lexicon's word in some slot; 0 if there is none.
  [[nodiscard]] u16 listed(u64 any_slot, u32 cell) const {
    if (lexicon_.slots() == 0) return 0;
    const char* const entry = lexicon_.row(narrow(any_slot % lexicon_.slots()));
    return load<u16>(entry + (cell - spelling_) * sizeof(u16));
  }

  // Keeps it apart from others that share a cache.
  [[nodiscard]] u64 identity() const { return identity_; }

 private:
  static constexpr u32 kKeyCells = WordCache::kKeyBytes / sizeof(u16), kCopyBytes = 32;

  [[nodiscard]] u32 entry_bytes() const { return entry_bytes_; }

  void lay_out() {
    u32 cell = kDecoderCells;
    for (Attribute& attribute : attributes_) attribute.cell = attribute.of_spelling ? 0 : cell++;
    spelling_ = narrow(round_up(cell + kTagSummaryCells, 8));
    cell = mark_cell() + 1;
    for (Attribute& attribute : attributes_) {
      if (!attribute.of_spelling) continue;
      attribute.cell = cell++;
      spelled_.push_back(&attribute);
      attribute.of_spelling->each_table([this](const WordTable& table) {
        if (std::ranges::count(tables_, &table) == 0) tables_.push_back(&table);
      });
    }
    first_answer_ = cell;
    entry_bytes_ =
        narrow(round_up((cell + candidates_.size() - spelling_) * sizeof(u16), kCopyBytes));
    cells_ = narrow(round_up(spelling_ + entry_bytes_ / sizeof(u16), kCacheLine / sizeof(u16)));
  }

  void look_up(Records& records, Span sentence) const {
    const PerfectTable lexicon = lexicon_;
    const std::string_view* const forms = records.forms.data();
    u64* const hashes = records.hashes.data();
    const char** const entries = records.entries.data();
    for (size_t at = sentence.start, end = sentence.end(); at < end; ++at) {
      hashes[at] = hash_padded(forms[at]);
      if (lexicon.slots() != 0) prefetch(entries[at] = lexicon.row(lexicon.slot(hashes[at])));
    }
  }

  void copy_entries(Records& records, Span sentence) const {
    const size_t bytes = entry_bytes(), step = records.cells_a_record();
    const bool has_lexicon = lexicon_.slots() != 0;
    const u64* const hashes = records.hashes.data();
    const char* const* const entries = records.entries.data();
    u16* cells = records[sentence.start] + spelling_;
    for (size_t at = sentence.start, end = sentence.end(); at < end; ++at, cells += step) {
      const char* entry = entries[at];
      if (!has_lexicon || load<u32>(entry) != static_cast<u32>(hashes[at])) [[unlikely]] {
        note_unlisted(records, narrow(at));
        continue;
      }
      for (size_t done = 0; done < bytes; done += kCopyBytes)
        std::memcpy(cells + done / sizeof(u16), entry + done, kCopyBytes);
    }
  }

  DYNFEAT_NOINLINE void note_unlisted(Records& records, u32 position) const {
    records.words.reserve(entry_bytes());
    prefetch(records.words.place(records.hashes[position] ^ identity_));
    records.unlisted.push_back(position);
  }

  void describe_word(std::string_view form, Spelling& spelling, char* entry) const {
    const auto put = [&](u32 cell, u32 value) {
      std::memcpy(entry + (cell - spelling_) * sizeof(u16), &value, sizeof(u16));
    };
    spelling.read(form);
    const u64 key = hash_padded(spelling.lower());
    for (const WordTable* table : tables_) table->prefetch_bucket(key);
    const CandidateTable::WordKeys keys = CandidateTable::keys_of(spelling);
    for (const auto& [part, table] : candidates_) table.expect(keys);
    for (const WordTable* table : tables_) table->prefetch_row(key);
    put(mark_cell(), mark_of(spelling.cased()));
    constexpr size_t kAtOnce = 32;
    for (size_t first = 0; first < spelled_.size(); first += kAtOnce) {
      const auto some =
          std::span(spelled_).subspan(first, (std::min)(kAtOnce, spelled_.size() - first));
      std::array<u32, kAtOnce> values;
      for (size_t i = 0; i < some.size(); ++i)
        some[i]->numbering.prefetch_bucket(values[i] = some[i]->of_spelling->value(spelling));
      for (size_t i = 0; i < some.size(); ++i) some[i]->numbering.prefetch_row(values[i]);
      for (size_t i = 0; i < some.size(); ++i) put(some[i]->cell, some[i]->numbering[values[i]]);
    }
    for (u32 cell = first_answer_; const auto& [part, table] : candidates_)
      put(cell++, table.find(keys));
  }

  Tasks tags_;
  std::vector<Attribute> attributes_;
  std::vector<const Attribute*> spelled_;
  std::map<Part, CandidateTable> candidates_;
  std::vector<const WordTable*> tables_;  // that the attributes read
  PerfectTable lexicon_;
  u32 spelling_ = 0, first_answer_ = 0, entry_bytes_ = 0, cells_ = 0;
  u64 identity_ = next_identity();
};

}  // namespace dynfeat::detail
