#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

// A named piece of a model file. Each has a version of its own, since training copies an older
// model's sections into a new file.
template <class Bytes>
struct BasicSection {
  u32 version = 1;
  Bytes bytes{};
};
using Section = BasicSection<std::string>;
using SectionView = BasicSection<std::string_view>;
using Sections = std::map<std::string, Section, std::less<>>;
using SectionViews = std::map<std::string, SectionView, std::less<>>;

inline SectionView view_of(const Section& section) { return {section.version, section.bytes}; }

}  // namespace dynfeat::detail
