#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "dynfeat/base/types.hpp"

namespace dynfeat {

// In the order in which they run. A task's templates may read the labels of those before it.
// A later release may put one in between, so store their names and not their numbers.
enum class Task : std::uint8_t { tokenize, upos, xpos, feats, lemma, parse, ner };

namespace detail {

// How a task's annotation becomes a model's labels (tasks/codecs.hpp).
enum class Codec : u8 { segments, tags, features, lemmas, trees, entities };
inline constexpr std::array<std::string_view, 6> kCodecNames{"segments", "tags",  "features",
                                                             "lemmas",   "trees", "entities"};

struct TaskInfo {
  std::string_view name;
  Codec codec;
  u32 max_labels;
  std::string_view nothing;  // the label of a word that has none, where that is an answer
  bool is_read;              // whether later tasks' templates may read its labels
};

// The one table of tasks, for C++ and Python alike.
inline constexpr auto kTasks = std::to_array<TaskInfo>({
    {"tokenize", Codec::segments, 60000, "", false},
    {"upos", Codec::tags, 1000, "", true},
    {"xpos", Codec::tags, 10000, "", true},
    {"feats", Codec::features, 20000, "_", true},
    {"lemma", Codec::lemmas, 60000, "", false},
    {"parse", Codec::trees, 1000, "", false},
    {"ner", Codec::entities, 1001, "O", false},
});

// The first so many values of an enumeration.
template <class Enum, size_t Count>
inline constexpr auto kEach = [] {
  std::array<Enum, Count> values{};
  for (size_t i = 0; i < Count; ++i) values[i] = static_cast<Enum>(i);
  return values;
}();
inline constexpr auto kAllTasks = kEach<Task, kTasks.size()>;

constexpr size_t index(Task task) { return static_cast<size_t>(task); }
constexpr const TaskInfo& info(Task task) { return kTasks[index(task)]; }

}  // namespace detail

constexpr std::string_view name(Task task) { return detail::info(task).name; }

constexpr std::optional<Task> task_named(std::string_view its_name) {
  for (const Task task : detail::kAllTasks) {
    if (name(task) == its_name) return task;
  }
  return std::nullopt;
}

// A set of tasks, written `{Task::upos, Task::parse}`.
class Tasks {
 public:
  constexpr Tasks() = default;
  constexpr Tasks(std::initializer_list<Task> tasks) {
    for (const Task task : tasks) add(task);
  }
  constexpr void add(Task task) { bits_ |= 1U << detail::index(task); }
  constexpr void add(Tasks others) { bits_ |= others.bits_; }
  [[nodiscard]] constexpr bool contains(Task task) const {
    return ((bits_ >> detail::index(task)) & 1U) != 0;
  }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr bool contains_all(Tasks others) const {
    return (others.bits_ & ~bits_) == 0;
  }
  [[nodiscard]] constexpr Tasks among(Tasks others) const {
    others.bits_ &= bits_;
    return others;
  }
  constexpr bool operator==(const Tasks&) const = default;

 private:
  unsigned bits_ = 0;
};

}  // namespace dynfeat
