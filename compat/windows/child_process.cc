#include "compat/child_process.h"

#include <cwchar>

#include "base/text.h"
#include "compat/windows/processes.h"

namespace isoprof {

// A child's console and handles come to it as they came to this process.
struct Inheritance {};

namespace {

// The inverse of CommandLineToArgvW: backslashes count double only before a quote.
std::string Quoted(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos) return word;
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

struct IgnoringCase {
  bool operator()(const std::wstring& a, const std::wstring& b) const {
    return CompareStringOrdinal(a.c_str(), -1, b.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  }
};

// Sorted, as Windows wants it.
std::wstring EnvironmentBlock(const std::map<std::string, std::string>& changes) {
  std::map<std::wstring, std::wstring, IgnoringCase> variables;
  for (const auto& [name, value] : changes) variables[Wide(name)] = L"=" + Wide(value);
  wchar_t* own = GetEnvironmentStringsW();
  for (const wchar_t* entry = own; entry && *entry; entry += std::wcslen(entry) + 1) {
    // The name of a drive's current folder starts with '='.
    if (const wchar_t* value = std::wcschr(entry + 1, L'='))
      variables.try_emplace(std::wstring(entry, value), value);
  }
  FreeEnvironmentStringsW(own);
  std::wstring block;
  for (const auto& [name, value] : variables) block += name + value + L'\0';
  return block + L'\0';
}

std::string SearchForProgram(const std::string& name, const wchar_t* extension) {
  const std::wstring folders = L".;" + EnvironmentValue(L"PATH");
  const std::wstring file = Wide(name) + extension;
  std::wstring path(32'768, L'\0');
  path.resize(SearchPathW(folders.c_str(), file.c_str(), nullptr, static_cast<DWORD>(path.size()),
                          path.data(), nullptr));
  return Narrow(path);
}

class SuspendedChild final : public ChildProcess {
 public:
  explicit SuspendedChild(const PROCESS_INFORMATION& made)
      : pid_(made.dwProcessId),
        process_(made.hProcess),
        thread_(made.hThread),
        job_(JobOfCommand(pid_)) {
    // The job only tells of children. One that asks to leave its jobs must still start.
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job_.get(), process_.get());
  }

  ~SuspendedChild() override {
    if (!released_) TerminateProcess(process_.get(), CommandFailure::kNotExecutable);
  }

  uint32_t pid() const override { return pid_; }

  std::optional<CommandFailure> Release() override {
    released_ = ResumeThread(thread_.get()) != static_cast<DWORD>(-1);
    if (released_) return std::nullopt;
    const DWORD code = GetLastError();
    return CommandFailure{WindowsError("cannot start the command", code),
                          CommandFailure::kNotExecutable};
  }

  // Each request comes from the console, which tells all of its processes.
  void Forward(const StopRequest&) override {}

  std::optional<ChildExit> Exit() override {
    DWORD code = 0;
    if (!process_.IsSignaled() || !GetExitCodeProcess(process_.get(), &code)) return std::nullopt;
    return ChildExit{static_cast<int>(code), CpuTimeOfProcess(process_.get()).value_or(0)};
  }

 private:
  const uint32_t pid_;
  const UniqueHandle process_, thread_, job_;
  bool released_ = false;
};

bool IsProgram(const std::string& path) {
  if (DWORD kind = 0; GetBinaryTypeW(Wide(path).c_str(), &kind)) return true;
  // The alias of an app from the Store can be run, but not opened.
  const DWORD flags = GetFileAttributesW(Wide(path).c_str());
  return AsciiLower(path).ends_with(".exe") && flags != INVALID_FILE_ATTRIBUTES &&
         (flags & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
}

}  // namespace

std::optional<CommandFailure> FindProgram(const std::string& name, std::string& path) {
  const std::string what = "cannot run '" + Printable(name) + "': ";
  bool exists = false;
  for (const wchar_t* extension : {L".exe", L".com", L"", L".bat", L".cmd"}) {
    path = SearchForProgram(name, extension);
    if (!path.empty() && IsProgram(path)) return std::nullopt;
    exists = exists || !path.empty();
  }
  if (!exists) return CommandFailure{Error{what + "command not found"}, CommandFailure::kNotFound};
  // cmd.exe reads a line by rules of its own, so no quoting is right for a batch file's arguments.
  return CommandFailure{
      Error{what + "it is not a program. For a batch file, write cmd /c " + Printable(name)},
      CommandFailure::kNotExecutable};
}

std::shared_ptr<const Inheritance> SaveInheritance() { return std::make_shared<Inheritance>(); }

Result<std::unique_ptr<ChildProcess>> ChildProcess::LaunchHeld(const LaunchOptions& options,
                                                               const Inheritance&) {
  std::wstring line;
  for (const std::string& word : options.arguments)
    line += (line.empty() ? L"" : L" ") + Wide(Quoted(word));
  const std::wstring program = Wide(options.program);
  std::wstring environment = EnvironmentBlock(options.environment);
  STARTUPINFOW start{sizeof start};
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  start.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION made{};
  if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, environment.data(), nullptr,
                      &start, &made)) {
    const DWORD code = GetLastError();
    return WindowsError("cannot start " + Printable(options.program), code);
  }
  return std::make_unique<SuspendedChild>(made);
}

}  // namespace isoprof
