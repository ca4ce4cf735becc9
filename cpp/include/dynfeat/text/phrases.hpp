// Finds listed phrases in a row of words or units, however that row divides them.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/text/spelling.hpp"
#include "dynfeat/text/units.hpp"

namespace dynfeat::detail {

// A phrase as it is compared: in its clean spelling, with a space only where one parts two letters
// or digits.
class PhraseText {
 public:
  DYNFEAT_INLINE void clear() {
    typed_.clear();
    lower_.clear();
    ends_in_a_letter_ = false;
  }

  // The piece must be padded.
  DYNFEAT_INLINE void add(std::string_view piece, bool spaced) {
    constexpr u64 kOnes = 0x0101010101010101, kHigh = kOnes * 0x80;
    if (piece.size() - 1 >= 16) return add_any(piece, spaced);
    std::array<u64, 2> bytes = load_padded(piece);
    if (((bytes[0] | bytes[1]) & kHigh) != 0) return add_any(piece, spaced);
    part(spaced, static_cast<u8>(piece.front()), static_cast<u8>(piece.back()));
    std::memcpy(typed_.room(16), bytes.data(), 16);
    for (u64& eight : bytes)
      eight |= ((eight + kOnes * (0x80 - 'A')) & ~(eight + kOnes * (0x7F - 'Z')) & kHigh) >> 2;
    std::memcpy(lower_.room(16), bytes.data(), 16);
    for (PaddedText* text : {&typed_, &lower_})
      text->end_at(text->data() + text->size() + piece.size());
  }

  [[nodiscard]] DYNFEAT_INLINE u64 key() const { return hash_padded(lower_.view()); }
  [[nodiscard]] std::string_view typed() const { return typed_.view(); }
  [[nodiscard]] std::string_view lower() const { return lower_.view(); }
  [[nodiscard]] bool has_capital() const { return typed_.view() != lower_.view(); }

 private:
  static bool is_letter(char32_t point) {
    const CharProperties properties(point);
    return (properties.letter() && !properties.unspaced()) || properties.kind() == CharKind::digit;
  }

  DYNFEAT_INLINE void part(bool spaced, char32_t first, char32_t last) {
    if (spaced && ends_in_a_letter_ && is_letter(first)) {
      typed_.append(' ');
      lower_.append(' ');
    }
    ends_in_a_letter_ = is_letter(last);
  }

  DYNFEAT_NOINLINE void add_any(std::string_view piece, bool spaced) {
    spelling_.read(piece);
    const std::string_view clean = spelling_.clean();
    if (clean.empty()) return;
    part(spaced, decode(clean, 0).point, decode(last_points(clean, 1), 0).point);
    typed_.append(clean);
    for (size_t at = 0; at < clean.size(); at += decode(clean, at).bytes)
      encode(to_lower(decode(clean, at).point), lower_);
  }

  PaddedText typed_, lower_;
  Spelling spelling_;
  bool ends_in_a_letter_ = false;
};

// A phrase in small letters matches any case; one with a capital matches only as it is written.
template <class Value>
class Phrases {
 public:
  struct Piece {
    std::string_view text;  // padded
    bool spaced;            // from the piece before it
    bool inside;            // it may start within a unit, as "n't" does
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  // Returns false if the phrase has nothing to match.
  bool add(std::string_view phrase, Value value) {
    PaddedText padded;
    padded.append(phrase);
    std::vector<Unit> units;
    UnitSplitter::split(phrase, 0, units);
    text_.clear();
    for (size_t i = 0; i < units.size(); ++i) {
      if (i > 0) keys_.push_back(text_.key() ^ kBeginning);
      text_.add(padded.view().substr(units[i].place.start, units[i].place.size),
                i > 0 && units[i - 1].place.end() != units[i].place.start);
    }
    if (text_.typed().empty()) return false;
    keys_.push_back(text_.key());
    std::vector<Entry>& entries = entries_[text_.key()];
    // Those that are written out come first, as they say more.
    const bool exact = text_.has_capital();
    (exact ? exact_starts_ : any_case_starts_)[static_cast<u8>(text_.typed()[0])] = true;
    const auto place = exact ? std::ranges::find(entries, "", &Entry::exact) : entries.end();
    entries.insert(place, {exact ? std::string(text_.typed()) : "", std::move(value)});
    return true;
  }

  // After the last `add`.
  void finish() {
    filter_.assign(std::bit_ceil(keys_.size() / 2 + 64), 0);
    for (const u64 key : keys_) filter_[place(key)] |= bits(key);
    keys_ = {};
  }

  // Calls found(the number of pieces, its value) for each phrase that starts at piece 0, shortest
  // first, until that returns true for the length. piece(i) is empty past the end.
  template <class PieceAt, class Found>
  DYNFEAT_INLINE void match(PhraseText& text, const PieceAt& piece, const Found& found) const {
    text.clear();
    Piece next = piece(0);
    for (u32 count = 1; next.text.data() != nullptr; ++count) {
      text.add(next.text, next.spaced);
      if (count == 1 && !may_start(text)) return;
      const u64 key = text.key();
      if (const auto listed = may_hold(key) ? entries_.find(key) : entries_.end();
          listed != entries_.end()) {
        for (const Entry& entry : listed->second) {
          if ((entry.exact.empty() || entry.exact == text.typed()) && found(count, entry.value))
            break;
        }
      }
      next = piece(count);
      if (!next.inside && !may_hold(key ^ kBeginning)) return;
    }
  }

 private:
  struct Entry {
    std::string exact;  // empty for any case
    Value value;
  };
  // Sets a phrase's beginning apart from a whole one, in the same word of the filter.
  static constexpr u64 kBeginning = 0x15A5B;

  [[nodiscard]] size_t place(u64 key) const { return (key >> 32) & (filter_.size() - 1); }
  static u64 bits(u64 key) {
    return u64{1} << (key & 63) | u64{1} << (key >> 6 & 63) | u64{1} << (key >> 12 & 63);
  }
  [[nodiscard]] DYNFEAT_INLINE bool may_hold(u64 key) const {
    return (filter_[place(key)] & bits(key)) == bits(key);
  }

  // Most lists are of names, and most words have no capital.
  [[nodiscard]] DYNFEAT_INLINE bool may_start(const PhraseText& text) const {
    return text.typed().empty() || exact_starts_[static_cast<u8>(text.typed()[0])] ||
           any_case_starts_[static_cast<u8>(text.lower()[0])];
  }

  std::array<bool, 256> exact_starts_{}, any_case_starts_{};  // by the first byte
  std::unordered_map<u64, std::vector<Entry>> entries_;
  std::vector<u64> keys_, filter_;
  PhraseText text_;
};

}  // namespace dynfeat::detail
