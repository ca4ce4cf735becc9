// A model file that holds only some tasks, and names the file in its folder that holds the rest.
#pragma once

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include "dynfeat/io/model_file.hpp"
#include "dynfeat/text/utf8.hpp"

namespace dynfeat::detail {

class Overlay {
 public:
  static constexpr std::string_view kSection = "model.base";

  // The parts of `whole` that differ from the base's. With `own_lexicon`, all else that differs
  // too; without it, they must read only what the base's lexicon and tables hold.
  static std::string write(const ModelFile& whole, const ModelFile& base, std::string_view name,
                           bool own_lexicon) {
    const auto differs = [&](std::string_view key) {
      return !base.has(key) || base.section(key).bytes != whole.section(key).bytes;
    };
    std::set<std::string_view> changed;
    for (const auto& [key, section] : whole.sections()) {
      if (key.ends_with(".weights") && differs(key)) changed.insert(owner(key));
    }
    ByteWriter out;
    out.text(name);
    out.write(base.checksum());
    SectionViews own{{std::string(kSection), {1, out.bytes}}};
    for (const auto& [key, section] : whole.sections()) {
      const bool of_the_lexicon = key.ends_with(".folded") || key.ends_with(".texts");
      if (key == "info" || (changed.contains(owner(key)) && (own_lexicon || !of_the_lexicon)) ||
          (own_lexicon && key != "requires" && differs(key))) {
        own[key] = section;
      } else if (owner(key) == "table" && differs(key) && is_read(key, whole, changed)) {
        fail("the base lacks this ", key);
      }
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
      if (!overlay.has(concat(owner(key), ".weights"))) sections.emplace(key, section);
    }
    sections.erase(std::string(kSection));
    sections.erase("requires");
    return ModelFile(MappedBytes::copy_of(ModelFile::write(sections)));
  }

 private:
  static bool is_read(std::string_view table, const ModelFile& file,
                      const std::set<std::string_view>& parts) {
    take_until(table, '.');
    return std::ranges::any_of(parts, [&](std::string_view part) {
      return file.section(concat(part, ".templates")).bytes.find(table) != std::string_view::npos;
    });
  }

  static std::string_view owner(std::string_view section) { return take_until(section, '.'); }
};

}  // namespace dynfeat::detail
