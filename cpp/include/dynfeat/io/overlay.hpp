// A model file that holds only some tasks, and names the file in its folder that holds the rest.
#pragma once

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include "dynfeat/features/parts.hpp"
#include "dynfeat/io/model_file.hpp"
#include "dynfeat/text/utf8.hpp"

namespace dynfeat::detail {

class Overlay {
 public:
  static constexpr std::string_view kSection = "model.base";

  // The parts of `whole` that differ from the base's, and all else that does.
  static std::string write(const ModelFile& whole, const ModelFile& base, std::string_view name) {
    const auto differs = [&](std::string_view key) {
      return !base.has(key) || base.section(key).bytes != whole.section(key).bytes;
    };
    std::set<std::string_view> changed;
    for (const auto& [key, section] : whole.sections()) {
      if (is_a_part(whole, owner(key)) && differs(key)) changed.insert(owner(key));
    }
    for (const Part part : kAllParts) {
      if (is_a_part(base, part_name(part)) && !is_a_part(whole, part_name(part)))
        fail("the base has a part ", quote(part_name(part)),
             " that this model lacks, so it must be saved whole");
    }
    ByteWriter out;
    out.text(name);
    out.write(base.checksum());
    SectionViews own{{std::string(kSection), {1, out.bytes}}};
    for (const auto& [key, section] : whole.sections()) {
      if (changed.contains(owner(key)) || (key != "requires" && differs(key))) own[key] = section;
    }
    return ModelFile::write(own);
  }

  // Also says where the base is.
  static ModelFile joined(const ModelFile& overlay, const std::filesystem::path& folder,
                          std::filesystem::path& base_path) {
    ByteReader in = overlay.reader(kSection);
    in.version_up_to(1);
    const std::string_view name = in.text();
    in.require(name.find_first_of("/\\:") == std::string_view::npos &&
                   find_invalid_utf8(name) == std::string_view::npos,
               "a base outside its folder");
    base_path = folder / std::u8string(name.begin(), name.end());
    const ModelFile base(MappedBytes::open(base_path));
    if (in.read<u64>() != base.checksum())
      fail("it was saved on top of another ", name, " than the one in its folder");
    SectionViews sections = overlay.sections();
    for (const auto& [key, section] : base.sections()) {
      if (!is_a_part(overlay, owner(key))) sections.emplace(key, section);
    }
    sections.erase(std::string(kSection));
    sections.erase("requires");
    return ModelFile(MappedBytes::copy_of(ModelFile::write(sections)));
  }

 private:
  static bool is_a_part(const ModelFile& file, std::string_view name) {
    return name != "table" && file.has(concat(name, ".templates"));
  }

  static std::string_view owner(std::string_view section) { return take_until(section, '.'); }
};

}  // namespace dynfeat::detail
