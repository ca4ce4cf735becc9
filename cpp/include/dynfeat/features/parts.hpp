#pragma once

#include <array>
#include <string_view>

#include "dynfeat/base/error.hpp"
#include "dynfeat/text/task.hpp"

namespace dynfeat::detail {

// A part is one cascade, with its own templates and weights. Most tasks have one.
enum class Part : u8 { boundaries, splits, upos, xpos, feats, lemma, moves, relations, ner };

inline constexpr std::array kAllParts{Part::boundaries, Part::splits,    Part::upos,
                                      Part::xpos,       Part::feats,     Part::lemma,
                                      Part::moves,      Part::relations, Part::ner};
inline constexpr std::array<std::string_view, kAllParts.size()> kPartNames{
    "boundaries", "splits", "upos", "xpos", "feats", "lemma", "moves", "relations", "ner"};

constexpr size_t index(Part part) { return static_cast<size_t>(part); }
constexpr std::string_view part_name(Part part) { return kPartNames[index(part)]; }

constexpr Task task_of(Part part) {
  constexpr std::array kOwners{Task::tokenize, Task::tokenize, Task::upos,  Task::xpos, Task::feats,
                               Task::lemma,    Task::parse,    Task::parse, Task::ner};
  return kOwners[index(part)];
}

inline Part part_named(std::string_view name) {
  for (const Part part : kAllParts) {
    if (part_name(part) == name) return part;
  }
  fail("no part is named ", quote(name));
}

// The words that a parser's template can name: s is the stack, b the buffer, and then h a head,
// l and r the outermost dependents. From `h` on they exist only while an arc (head h, dependent d)
// waits for its relation.
enum Anchor : u8 {
  s0,
  s1,
  s2,
  b0,
  b1,
  b2,
  b3,
  s0h,
  s0h2,
  s0l,
  s0l2,
  s0r,
  s0r2,
  s1r,
  b0l,
  b0l2,
  arc_h,
  arc_d,
  arc_hh,
  arc_hl,
  arc_hr,
  arc_dl,
  arc_dl2,
  arc_dr,
  kAnchorCount
};
inline constexpr std::array<std::string_view, kAnchorCount> kAnchorNames{
    "s0",   "s1",  "s2",  "b0",   "b1", "b2", "b3", "s0h", "s0h2", "s0l", "s0l2", "s0r",
    "s0r2", "s1r", "b0l", "b0l2", "h",  "d",  "hh", "hl",  "hr",   "dl",  "dl2",  "dr"};

// What the parser keeps about each word, in this order. Templates read those from kDeprel on.
enum ParserCell : u8 {
  kHead,
  kBelow,
  kAfter,
  kLeft1,
  kLeft2,
  kRight1,
  kRight2,
  kUnshifted,
  kRelationNumber,
  // What its head had before this word became a right dependent, for a repair to put back.
  kOldRight2,
  kOldRightSet,
  kOldMarker,
  kDeprel,
  kLeftCount,
  kRightCount,
  kLeftSet,
  kRightSet,
  kMarker,
  kDistance,
  kParserCells
};
inline constexpr std::array<std::string_view, kParserCells - kDeprel> kParserAttributes{
    "deprel", "lcount", "rcount", "lset", "rset", "marker", "distance"};

}  // namespace dynfeat::detail
