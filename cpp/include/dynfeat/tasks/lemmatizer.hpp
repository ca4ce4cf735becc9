// Lemmas. For most words, the word and its tags give the script by one lookup. For the others, the
// cascade chooses among the scripts that suit the word's ends. Script i has the scores 2i and 2i +
// 1, the second for where it gives a lemma that training has seen.
#pragma once

#include "dynfeat/tasks/block.hpp"
#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/tasks/lemma_keys.hpp"
#include "dynfeat/tasks/lemma_script.hpp"
#include "dynfeat/tasks/part_model.hpp"

namespace dynfeat::detail {

class Lemmatizer final : public Step {
 public:
  Lemmatizer(const PartModel& model, Scope scope, const Decider& decider)
      : model_(model),
        table_(model.candidates.value()),
        keeps_(scope.kept.contains(Task::lemma)),
        decider_(decider),
        scripts_(model.labels.begin(), model.labels.end()) {
    std::map<std::string_view, u32> numbers;
    for (std::string_view label : model.labels) {
      if (!label.starts_with('d')) take_until(label, '\t');
      edits_.push_back(numbers.emplace(label, narrow(numbers.size())).first->second);
    }
  }

  void run(Block& block) const override {
    Records& records = block.records(*model_.featurizer, true);
    block.spans.clear();
    block.numbers.clear();
    block.lemmas.reserve(kEntryBytes);
    // Each sentence's entries travel from memory while the one before it is looked up.
    for (size_t i = 0; i <= block.sentences.size(); ++i) {
      const bool has_next = i < block.sentences.size() && !block.sentences[i].is_dropped;
      const Span next = has_next ? records.sentences()[i] : Span();
      for (u32 at = next.start; at < next.end(); ++at)
        prefetch(block.lemmas.place(key_at(records, at)));
      if (i > 0 && !block.sentences[i - 1].is_dropped)
        look_up(block, records, block.sentences[i - 1], records.sentences()[i - 1]);
    }
    const auto candidates_at = [&](u32 at) {
      return Candidates(&block.numbers[records.labels[at]]);
    };
    label_words(block.spans, records, candidates_at, decider_, block.boards[0]);
    for (const Span doubtful : block.spans) {
      const auto [sentence, word] = block.word_at(doubtful.start);
      block.spelling.read(sentence->doc->view(sentence->doc->forms[word]));
      store(*sentence->doc, word, spell(block, records.labels[doubtful.start] / 2));
    }
  }

 private:
  // In the cache, a key is followed by a lemma's size and bytes. The size 0 means that it is not
  // there, and one below 0 counts the candidates that follow in its place.
  static constexpr size_t kEntryBytes = 32, kLongestCached = kEntryBytes - WordCache::kKeyBytes - 1;
  static constexpr size_t kMostCached = kLongestCached / sizeof(u16);
  static constexpr u32 kNoScript = ~0U;

  struct Word {
    std::string_view clean, lower;
    size_t length;
    u32 upos;
  };

  [[nodiscard]] DYNFEAT_INLINE u32 hash_of_tags(const u16* record, bool all) const {
    return load<u32>(record + model_.featurizer->category_cell() + (all ? 3 : 1));
  }

  [[nodiscard]] DYNFEAT_INLINE u64 key_at(Records& records, u32 position) const {
    return (records.hashes[position] ^ identity_) + hash_of_tags(records[position], true) * kOddA;
  }

  // Copies the lemmas that the cache has, with no branch on which those are.
  void look_up(Block& block, Records& records, const BlockSentence& from, Span positions) const {
    static constexpr std::array<char, kEntryBytes> kAbsent{};
    Columns& doc = *from.doc;
    u32* const column = &doc.column(Task::lemma)[from.first_word()];
    Columns::check_size(doc.buffer.size() + positions.size * kLongestCached);
    char* to = doc.buffer.room(positions.size * kLongestCached);
    const char* const buffer = doc.buffer.data();
    const u32 first_label = narrow(doc.own_labels.size());
    doc.own_labels.resize(first_label + positions.size);
    Span* const lemmas = &doc.own_labels[first_label];
    grow(records.unlisted, positions.size);
    u32* const missed = records.unlisted.data();
    size_t count = 0;
    for (u32 i = 0; i < positions.size; ++i) {
      if (keeps_ && column[i] != 0) continue;
      const char* const cached =
          block.lemmas.peek(key_at(records, positions.start + i), kAbsent.data()) +
          WordCache::kKeyBytes;
      const auto size = static_cast<u32>((std::max)(load<i8>(cached), i8{0}));
      std::memcpy(to, cached + 1, kLongestCached);
      lemmas[i] = {static_cast<u32>(to - buffer), size};
      column[i] = (first_label + i) | kOwnLabel;
      to += size;
      missed[count] = i;
      count += opaque(size == 0);
    }
    doc.buffer.end_at(to);
    for (const u32 i : std::span(missed, count))
      work_out(block, records, positions.start + i, doc, from.first_word() + i);
  }

  // Storing a lemma may move the document's text, so the records' forms are not used.
  DYNFEAT_NOINLINE void work_out(Block& block, Records& records, u32 position, Columns& doc,
                                 u32 word) const {
    const auto [entry, known] = block.lemmas.find(key_at(records, position));
    char* const cached = entry + WordCache::kKeyBytes;
    const size_t listed = known ? static_cast<size_t>((std::max)(-load<i8>(cached), 0)) : 0;
    const u32 start = narrow(block.numbers.size());
    block.numbers.push_back(0);
    for (size_t i = 0; i < listed; ++i)
      block.numbers.push_back(load<u16>(cached + 1 + i * sizeof(u16)));
    if (listed == 0) add_candidates(block, doc.view(doc.forms[word]), records[position]);
    *cached = 0;
    if (const size_t count = block.numbers.size() - start - 1; count > 1) {
      for (size_t i = 0; i < count && count <= kMostCached && model_.scores <= 1 << 16;
           ++i, --*cached)
        std::memcpy(cached + 1 + i * sizeof(u16), &block.numbers[start + 1 + i], sizeof(u16));
      Candidates::finish(block.numbers, start);
      records.labels[position] = start;
      return block.spans.push_back({position, 1});
    }
    const std::string_view lemma =
        spell(block, block.numbers.size() - start == 2 ? block.numbers.back() / 2 : kNoScript);
    block.numbers.resize(start);
    store(doc, word, lemma);
    if (lemma.size() <= kLongestCached)
      *cached = static_cast<char>(lemma.copy(cached + 1, lemma.size()));
  }

  // The lemma of the word in the block's spelling.
  std::string_view spell(Block& block, u32 script) const {
    if (script == kNoScript) return block.spelling.clean();
    scripts_[script].spell(block.spelling.clean(), true, block.other_text);
    return trim(block.other_text.view());
  }

  static void store(Columns& doc, u32 word, std::string_view lemma) {
    doc.column(Task::lemma)[word] = doc.own(lemma.empty() ? doc.forms[word] : doc.store(lemma));
  }

  // Pushes one score for each different lemma, and leaves the word in the block's spelling.
  void add_candidates(Block& block, std::string_view form, const u16* record) const {
    block.spelling.read(form);
    const std::string_view clean = block.spelling.clean();
    const Word word{clean, LemmaScript::lowered(clean, block.third_text), count_code_points(clean),
                    hash_of_tags(record, false)};
    std::vector<u32>& found = block.numbers;
    const size_t start = found.size() - 1;
    std::array<u64, 128> lemmas;  // the hash of each one's
    u32 last_edit = kNoScript;
    bool known = false;
    bool may_capitalise = true;
    const auto add = [&](std::optional<u32> answer, bool only_if_known) {
      if (!answer) return false;
      table_.each_label(*answer, [&](u32 script) {
        const size_t count = found.size() - start - 1;
        if (!scripts_[script].fits(word.length) || count == lemmas.size()) return;
        if (scripts_[script].capitalises() && !may_capitalise) return;
        if (std::exchange(last_edit, edits_[script]) != edits_[script])
          known = is_known(block, word, script);
        if (only_if_known && !known) return;
        scripts_[script].spell(word.clean, true, block.other_text);
        const u64 hash = lemmas[count] = hash_padded(block.other_text.view());
        const auto same = static_cast<size_t>(std::ranges::find(lemmas, hash) - lemmas.begin());
        if (same == count) found.push_back(2 * script + (known ? 1 : 0));
        found[start + 1 + same] = (std::min)(found[start + 1 + same], 2 * script + (known ? 1 : 0));
      });
      return found.size() > start + 1;
    };
    const std::array keys{lemma_keys::form(clean, hash_of_tags(record, true)),
                          lemma_keys::form(clean, word.upos),
                          lemma_keys::any_case(word.lower, word.upos)};
    table_.expect(keys);
    for (const u64 key : keys) {
      const std::optional<u32> answer = table_.find(key);
      if (answer && table_.is_sure(*answer) &&
          scripts_[table_.sure_label(*answer)].fits(word.length))
        return found.push_back(2 * table_.sure_label(*answer));
      if (add(answer, false)) return;
    }
    may_capitalise = clean != word.lower;  // only a known word gets a capital that it lacks
    for (size_t letters = 0; letters <= (std::min)(word.length, lemma_keys::kLongestBeginning);
         ++letters) {
      const std::string_view front = first_points(word.lower, letters);
      if (letters > 0 && !table_.find(lemma_keys::beginning(front, word.upos))) break;
      for (size_t cut = 0; cut <= (std::min)(word.length, lemma_keys::kLongestEnding); ++cut) {
        const std::string_view back = last_points(word.lower, cut);
        if (cut > 0 && !table_.find(lemma_keys::ending(back, word.upos))) break;
        for (const bool rare : {false, true})
          add(table_.find(lemma_keys::ends(front, back, word.upos, rare)), rare);
      }
    }
    add(table_.find(lemma_keys::open_cuts(word.upos)), true);
  }

  // In any case, so it depends on the script's edit alone, and on what becomes of a Turkish I.
  bool is_known(Block& block, const Word& word, u32 script) const {
    LemmaScript edit = scripts_[script];
    if (edit.casing != 'd') edit.casing = 'k';
    edit.spell(word.clean, true, block.other_text);
    return table_
        .find(lemma_keys::known_lemma(LemmaScript::lowered(block.other_text.view(), block.text),
                                      word.upos))
        .has_value();
  }

  const PartModel& model_;
  const CandidateTable& table_;
  bool keeps_;
  const Decider& decider_;
  std::vector<LemmaScript> scripts_;
  std::vector<u32> edits_;  // scripts that differ only in their casing have one number
  u64 identity_ = next_identity();
};

}  // namespace dynfeat::detail
