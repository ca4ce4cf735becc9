#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "dynfeat/base/error.hpp"
#include "dynfeat/text/task.hpp"

namespace dynfeat::detail {

// A part is one cascade, with its own templates and weights. Most tasks have one.
enum class Part : u8 { boundaries, splits, upos, xpos, feats, lemma, moves, relations, ner };

inline constexpr auto kParts = std::to_array<std::pair<std::string_view, Task>>({
    {"boundaries", Task::tokenize},
    {"splits", Task::tokenize},
    {"upos", Task::upos},
    {"xpos", Task::xpos},
    {"feats", Task::feats},
    {"lemma", Task::lemma},
    {"moves", Task::parse},
    {"relations", Task::parse},
    {"ner", Task::ner},
});
inline constexpr auto kAllParts = kEach<Part, kParts.size()>;

constexpr size_t index(Part part) { return static_cast<size_t>(part); }
constexpr std::string_view part_name(Part part) { return kParts[index(part)].first; }
constexpr Task task_of(Part part) { return kParts[index(part)].second; }
constexpr Codec codec_of(Part part) { return info(task_of(part)).codec; }

inline Part part_named(std::string_view name) {
  for (const Part part : kAllParts) {
    if (part_name(part) == name) return part;
  }
  fail("no part is named ", quote(name));
}

// The tasks whose labels later templates may read.
inline constexpr std::array kTagTasks{Task::upos, Task::xpos, Task::feats};

constexpr bool is_tagger(Part part) { return Part::upos <= part && part <= Part::feats; }

// The words that a tagger's template can name: its own, the last verb before that, and the last
// conjunction, comma or relative word since the verb.
enum TaggerAnchor : u8 { kOwnWord, kLastVerb, kLastClauseMarker, kAnchorsALabel };

// How the parser links a word to others.
enum Link : u8 { kSelf, kHead, kBelow, kAfter, kLeft1, kLeft2, kRight1, kRight2, kLinks };

// An anchor is a word that a parser's template can name. A decision's anchors are copies of five
// words' links, with three further words in places that no template needs.
enum Anchor : u8 {
  kTop = 0,
  kFront = kLinks,
  kSecond = 2 * kLinks,
  kArcHead = 3 * kLinks,
  kArcDependent = 4 * kLinks,
  kAnchorsAParse = 5 * kLinks,
  kThirdInBuffer = kSecond + u8{kHead},
  kFourthInBuffer = kSecond + u8{kAfter},
  kGrandparent = kSecond + u8{kLeft1}
};

// s is the stack, b the buffer, and then h a head, l and r the outermost dependents. From `h` on
// they exist only while an arc (head h, dependent d) waits for its relation.
constexpr u8 link(Anchor word, Link other) { return static_cast<u8>(u8{word} + u8{other}); }
inline constexpr auto kAnchorNames = std::to_array<std::pair<std::string_view, u8>>({
    {"s0", kTop},
    {"s1", kSecond},
    {"s2", link(kSecond, kBelow)},
    {"b0", kFront},
    {"b1", link(kFront, kAfter)},
    {"b2", kThirdInBuffer},
    {"b3", kFourthInBuffer},
    {"s0h", link(kTop, kHead)},
    {"s0h2", kGrandparent},
    {"s0l", link(kTop, kLeft1)},
    {"s0l2", link(kTop, kLeft2)},
    {"s0r", link(kTop, kRight1)},
    {"s0r2", link(kTop, kRight2)},
    {"s1r", link(kSecond, kRight1)},
    {"b0l", link(kFront, kLeft1)},
    {"b0l2", link(kFront, kLeft2)},
    {"h", kArcHead},
    {"d", kArcDependent},
    {"hh", link(kArcHead, kHead)},
    {"hl", link(kArcHead, kLeft1)},
    {"hr", link(kArcHead, kRight1)},
    {"dl", link(kArcDependent, kLeft1)},
    {"dl2", link(kArcDependent, kLeft2)},
    {"dr", link(kArcDependent, kRight1)},
});

}  // namespace dynfeat::detail
