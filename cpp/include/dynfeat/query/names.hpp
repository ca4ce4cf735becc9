// What the names in a request mean: its nodes and edges, and their features.
#pragma once

#include <map>

#include "dynfeat/query/request.hpp"
#include "dynfeat/query/scanner.hpp"

namespace dynfeat::detail {

// Of one item. A filter's starts as a copy of the pattern's. A name may be used before it is
// declared, so an item is read twice, and until `close` any name is node 0.
class Names {
 public:
  std::vector<std::string> nodes;

  void open() { is_open_ = true; }
  void close() { is_open_ = false; }

  u32 declare_node(const Scanner& in, size_t at, std::string_view name) {
    if (edges_.contains(name)) in.fail_at(at, quote(name), " names an edge, and not a node");
    if (number_of(name) == nodes.size()) nodes.emplace_back(name);
    if (nodes.size() > kMostNodes) in.fail_at(at, "there are over ", kMostNodes, " nodes");
    return number_of(name);
  }

  void declare_edge(const Scanner& in, size_t at, std::string_view name, u32 head, u32 dependent) {
    if (is_open_ && (number_of(name) < nodes.size() ||
                     !edges_.try_emplace(std::string(name), std::vector{head, dependent}).second))
      in.fail_at(at, "the name ", quote(name), " is taken; give this edge another");
  }

  [[nodiscard]] bool is_known(std::string_view name) const {
    return is_open_ || edges_.contains(name) || number_of(name) < nodes.size();
  }
  [[nodiscard]] bool is_open() const { return is_open_; }

  // One node, or an edge's two.
  [[nodiscard]] std::vector<u32> find(const Scanner& in, size_t at, std::string_view name) const {
    if (is_open_) return {0};
    if (const auto edge = edges_.find(name); edge != edges_.end()) return edge->second;
    if (number_of(name) < nodes.size()) return {number_of(name)};
    std::vector<std::string> names = nodes;
    for (const auto& [edge, ends] : edges_) names.push_back(edge);
    in.fail_at(at, "no node or edge is named ", quote(name), "; ",
               names.empty() ? "" : concat("did you mean ", quote(nearest(name, names)), "? "),
               "A clause such as ", name, " [] declares a node, and lexicons are not supported");
  }

  u32 read_node(Scanner& in) const {
    const size_t at = in.at();
    const std::vector<u32> found = find(in, at, in.name("a node's name"));
    if (found.size() > 1) in.fail_at(at, "expected a node, found an edge");
    return found[0];
  }

  // Such as X.lemma, e.label, meta.text or length(X,Y).
  Operand read_operand(Scanner& in) const {
    const size_t at = in.at();
    const std::string_view name = in.name("a feature such as X.lemma");
    if ((name == "length" || name == "delta") && in.take("(")) {
      const u32 from = read_node(in);
      in.expect(",");
      const u32 to = read_node(in);
      in.expect(")");
      return {name == "length" ? Operand::length : Operand::delta, to, from};
    }
    in.expect(".", "a full stop and a feature, as in X.lemma");
    return name == "meta" ? read_metadata(in) : read_feature(in, find(in, at, name));
  }

  static Operand read_metadata(Scanner& in) {
    return {Operand::metadata, 0, 0, in.sees("\"") ? in.value() : std::string(in.name("a key"))};
  }

  // Of a node or of an edge.
  Operand read_feature(Scanner& in, const std::vector<u32>& owner) const {
    const size_t at = in.at();
    const std::string_view name = in.name("a feature's name");
    if (is_open_) return {};
    return owner.size() > 1 ? edge_feature(in, at, name, owner) : node_feature(in, at, name, owner);
  }

 private:
  using Named = std::pair<std::string_view, Operand::Kind>;

  [[nodiscard]] u32 number_of(std::string_view name) const {
    return static_cast<u32>(std::ranges::find(nodes, name) - nodes.begin());
  }

  static Operand edge_feature(const Scanner& in, size_t at, std::string_view name,
                              const std::vector<u32>& ends) {
    constexpr auto kKinds = std::to_array<Named>({{"label", Operand::label},
                                                  {"1", Operand::main_type},
                                                  {"2", Operand::subtype},
                                                  {"deep", Operand::deep},
                                                  {"length", Operand::length},
                                                  {"delta", Operand::delta}});
    const auto found = std::ranges::find(kKinds, name, &Named::first);
    if (found != kKinds.end()) return {found->second, ends[1], ends[0]};
    if (name == "enhanced") in.fail_at(at, "enhanced edges are not supported");
    in.fail_at(at, "an edge has no ", quote(name), "; it has label, 1, 2, deep, length and delta");
  }

  static Operand node_feature(const Scanner& in, size_t at, std::string_view name,
                              const std::vector<u32>& node) {
    constexpr auto kKinds = std::to_array<Named>({{"form", Operand::form},
                                                  {"lemma", Operand::lemma},
                                                  {"upos", Operand::upos},
                                                  {"xpos", Operand::xpos},
                                                  {"NER", Operand::entity},
                                                  {"SpaceAfter", Operand::misc},
                                                  {"textform", Operand::textform},
                                                  {"wordform", Operand::wordform},
                                                  {"__id__", Operand::position}});
    // Some treebanks have these in MISC too, with another meaning.
    constexpr std::string_view kMorphology = " Case Gender Number Person Tense Mood VerbForm ";
    const auto found = std::ranges::find(kKinds, name, &Named::first);
    if (found != kKinds.end()) return {found->second, node[0], 0, std::string(name)};
    if (const std::string_view meant = meant_by(name); !meant.empty())
      in.fail_at(at, "a node has no ", quote(name), "; did you mean ", meant, "?");
    if (name.starts_with("__MISC__")) return {Operand::misc, node[0], 0, concat(name.substr(8))};
    if (name.starts_with("__")) in.fail_at(at, quote(name), " is not supported");
    if (const size_t layer = name.find("__"); layer < name.size())
      return {Operand::feature, node[0], 0,
              concat(name.substr(0, layer), "[", name.substr(layer + 2), "]")};
    const bool is_listed = kMorphology.find(concat(" ", name, " ")) < kMorphology.size();
    return {is_listed ? Operand::morphology : Operand::feature, node[0], 0, std::string(name)};
  }

  // Any name may be a key of MISC, but these would only fail to match.
  static std::string_view meant_by(std::string_view name) {
    constexpr auto kMistakes = std::to_array<std::pair<std::string_view, std::string_view>>({
        {" pos POS cat upostag ", "'upos'"},
        {" tag xpostag ", "'xpos'"},
        {" word phon text token from FORM ", "'form'"},
        {" deprel dep rel head DEPREL HEAD ", "an edge, as in H -[nsubj]-> X"},
        {" feats FEATS morph ", "one feature, as in Number=Plur"},
        {" id ID ", "'__id__'"},
        {" entity ", "'NER'"},
    });
    for (const auto& [typed, meant] : kMistakes) {
      if (typed.find(concat(" ", name, " ")) < typed.size()) return meant;
    }
    for (const std::string_view own : {"'lemma'", "'upos'", "'xpos'", "'form'"}) {
      const std::string_view bare = own.substr(1, own.size() - 2);
      const bool is_near = name[0] >= 'a' && edit_distance(name.substr(0, 9), bare) == 1;
      if (name != "Form" && name != "norm" && (is_near || ascii_upper(name) == ascii_upper(bare)))
        return own;
    }
    return {};
  }

  std::map<std::string, std::vector<u32>, std::less<>> edges_;
  bool is_open_ = false;
};

}  // namespace dynfeat::detail
