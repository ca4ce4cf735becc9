// The container of docs/development.md: a header, a table of named sections, and checksums.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/byte_writer.hpp"
#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/mapped_bytes.hpp"
#include "dynfeat/base/strings.hpp"

namespace dynfeat::detail {

inline constexpr std::string_view kModelMagic{
    "\x89"
    "DYNFT\r\n",
    8};
inline constexpr u32 kFormatVersion = 3;

// A reader ignores sections that it does not know. Those that change the answers have a capability,
// which the section `requires` lists, so that a reader without it refuses the file.
struct Capability {
  std::string_view name, suffix;  // of the sections that need it
};
inline constexpr std::array kCapabilities{
    Capability{"added-rows", ".added"}, Capability{"lemma-dictionary", ".dictionary"},
    Capability{"known-lemmas", ".known"}, Capability{"unique-relations", ".unique"},
    Capability{"base-model", "model.base"}};

struct ModelHeader {
  char magic[8];
  u32 version;
  u32 sections;
  u64 total_size;
  u64 checksum;  // of the three fields above and of every byte after the header
};

struct SectionEntry {
  char name[44];  // filled up with zeros
  u32 version;    // format 1 has zeros here, which mean 1
  u64 offset;
  u64 size;
};

inline u64 model_checksum(std::string_view file) {
  return checksum(file.substr(sizeof(ModelHeader))) ^
         hash_text(file.substr(0, offsetof(ModelHeader, checksum)));
}

class ModelFile {
 public:
  explicit ModelFile(MappedBytes bytes) : bytes_(std::move(bytes)) {
    const std::string_view file = bytes_.view();
    const ModelHeader header = check_header(file);
    ByteReader table({1, file.substr(sizeof header)}, "of sections");
    for (u32 i = 0; i < header.sections; ++i) {
      const auto entry = table.read<SectionEntry>();
      std::string_view name(entry.name, sizeof entry.name);
      name = name.substr(0, name.find('\0'));
      if (entry.offset % kCacheLine != 0 || entry.offset > file.size() ||
          entry.size > file.size() - entry.offset) {
        fail("damaged model: section ", quote(name), " lies outside the file");
      }
      const std::string_view content =
          file.substr(static_cast<size_t>(entry.offset), static_cast<size_t>(entry.size));
      sections_.emplace(name, SectionView{(std::max)(entry.version, 1U), content});
    }
    for (std::string_view rest = has("requires") ? section("requires").bytes : ""; !rest.empty();) {
      const std::string_view needed = take_until(rest, '\n');
      if (std::ranges::find(kCapabilities, needed, &Capability::name) == kCapabilities.end())
        fail("the model needs ", quote(needed),
             ", which is newer than this dynfeat; upgrade dynfeat");
    }
  }

  static std::string write(SectionViews sections) {
    std::string needed;
    for (const Capability& capability : kCapabilities) {
      const auto needs = [&](const auto& named) {
        return named.first.ends_with(capability.suffix);
      };
      if (std::any_of(sections.begin(), sections.end(), needs))
        needed += concat(capability.name, "\n");
    }
    if (!needed.empty()) sections["requires"] = {1, needed};
    ByteWriter out;
    ModelHeader header{{}, kFormatVersion, narrow(sections.size()), 0, 0};
    kModelMagic.copy(header.magic, sizeof header.magic);
    out.write(header);
    u64 offset = sizeof header + sections.size() * sizeof(SectionEntry);
    for (const auto& [name, section] : sections) {
      SectionEntry entry{{}, section.version, round_up(offset, kCacheLine), section.bytes.size()};
      if (name.size() > sizeof entry.name)
        fail("the name ", quote(name), " is too long for a model's section");
      name.copy(entry.name, sizeof entry.name);
      out.write(entry);
      offset = entry.offset + entry.size;
    }
    out.bytes.reserve(offset);
    for (const auto& [name, section] : sections) {
      out.align();
      out.bytes += section.bytes;
    }
    header.total_size = out.bytes.size();
    std::memcpy(out.bytes.data(), &header, sizeof header);
    header.checksum = model_checksum(out.bytes);
    std::memcpy(out.bytes.data(), &header, sizeof header);
    return std::move(out.bytes);
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_.view(); }
  [[nodiscard]] u32 version() const { return load<ModelHeader>(bytes().data()).version; }
  [[nodiscard]] u64 checksum() const { return load<ModelHeader>(bytes().data()).checksum; }
  [[nodiscard]] const SectionViews& sections() const { return sections_; }
  [[nodiscard]] bool has(std::string_view name) const { return sections_.contains(name); }

  [[nodiscard]] SectionView section(std::string_view name) const {
    return section_in(sections_, name);
  }

  [[nodiscard]] ByteReader reader(std::string_view name) const { return {section(name), name}; }

 private:
  static ModelHeader check_header(std::string_view file) {
    if (file.empty()) fail("not a dynfeat model: the file is empty");
    if (!kModelMagic.starts_with(file.substr(0, kModelMagic.size()))) fail("not a dynfeat model");
    if (file.size() < sizeof(ModelHeader)) fail("truncated model: only ", file.size(), " bytes");
    const auto header = load<ModelHeader>(file.data());
    if (header.version > kFormatVersion) {
      fail("the model has format version ", header.version, ", newer than this dynfeat's ",
           kFormatVersion, "; upgrade dynfeat");
    }
    if (file.size() < header.total_size) {
      fail("truncated model: ", file.size(), " bytes of ", header.total_size, "; copy it again");
    }
    if (file.size() != header.total_size || header.checksum != model_checksum(file)) {
      fail("corrupt model: its checksum does not match; copy it again");
    }
    return header;
  }

  MappedBytes bytes_;
  SectionViews sections_;
};

}  // namespace dynfeat::detail
