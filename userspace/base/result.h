// The one error style: a function that can fail returns Result<T> or Status, and callers must look.
// A message says what failed, on what, why, and what to do.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace isoprof {

struct Error {
  std::string message;
  bool is_misuse = false;  // the arguments cannot go together, which only their files showed
};

// "WHAT: TEXT OF CODE", where `code` is an errno value.
Error SystemError(const std::string& what, int code);

class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::move(error)) {}  // NOLINT(google-explicit-constructor)

  bool ok() const { return !error_; }
  const Error& error() const { return *error_; }

 private:
  std::optional<Error> error_;
};

template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T, typename = std::enable_if_t<std::is_convertible_v<U, T>>>
  Result(U&& value) : value_(std::forward<U>(value)) {}  // NOLINT
  Result(Error error) : error_(std::move(error)) {}      // NOLINT(google-explicit-constructor)

  bool ok() const { return value_.has_value(); }
  const Error& error() const { return error_; }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  Error error_;
};

}  // namespace isoprof

// Returns the error of a Status or Result to the caller.
#define ISOPROF_TRY(expression)                                              \
  do {                                                                       \
    if (const auto& tried = (expression); !tried.ok()) return tried.error(); \
  } while (false)

// ISOPROF_ASSIGN(auto file, Open(path)); moves the value out, or returns the error.
#define ISOPROF_ASSIGN(target, expression) ISOPROF_ASSIGN_AT(__LINE__, target, expression)
#define ISOPROF_ASSIGN_AT(line, target, expression) ISOPROF_ASSIGN_NAMED(line, target, expression)
#define ISOPROF_ASSIGN_NAMED(line, target, expression)   \
  auto result_##line = (expression);                     \
  if (!result_##line.ok()) return result_##line.error(); \
  target = std::move(*result_##line)
