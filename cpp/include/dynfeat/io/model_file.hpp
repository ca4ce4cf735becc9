// The container of docs/model-format.md: a header, a table of named sections, and checksums.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/mapped_bytes.hpp"

namespace dynfeat::detail {

inline constexpr std::string_view kModelMagic{
    "\x89"
    "DYNFT\r\n",
    8};
inline constexpr u32 kFormatVersion = 1;

struct ModelHeader {
  char magic[8];
  u32 version;
  u32 sections;
  u64 total_size;
  u64 checksum;  // of the three fields above and of every byte after the header
};

struct SectionEntry {
  char name[48];  // filled up with zeros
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
    ByteReader table(file.substr(sizeof header), "of sections");
    for (u32 i = 0; i < header.sections; ++i) {
      const auto entry = table.read<SectionEntry>();
      std::string_view name(entry.name, sizeof entry.name);
      name = name.substr(0, name.find('\0'));
      if (entry.offset % kCacheLine != 0 || entry.offset > file.size() ||
          entry.size > file.size() - entry.offset) {
        fail("damaged model: section ", quote(name), " lies outside the file");
      }
      sections_.emplace(
          name, file.substr(static_cast<size_t>(entry.offset), static_cast<size_t>(entry.size)));
    }
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_.view(); }
  [[nodiscard]] u32 version() const { return load<ModelHeader>(bytes().data()).version; }
  [[nodiscard]] const auto& sections() const { return sections_; }
  [[nodiscard]] bool has(std::string_view name) const { return sections_.contains(name); }

  [[nodiscard]] std::string_view section(std::string_view name) const {
    const auto found = sections_.find(name);
    if (found == sections_.end()) fail("damaged model: section ", quote(name), " is missing");
    return found->second;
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
  std::map<std::string, std::string_view, std::less<>> sections_;
};

}  // namespace dynfeat::detail
