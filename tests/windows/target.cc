// Programs with known answers, chosen by the first argument.
#include <isoprof/isoprof.h>
#include <windows.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Words = std::vector<std::wstring>;

constexpr uint64_t kStepsPerUnit = 600'000;  // about a millisecond
volatile uint64_t g_result;

[[gnu::always_inline]] inline void Spin(int units, uint64_t x) {
  for (uint64_t step = 0; step < units * kStepsPerUnit; ++step)
    x = (x * 0x5851f42d4c957f2d) ^ (x >> 7);
  g_result = x;
}

template <typename Function>
Function* Import(HMODULE library, const char* name) {
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(GetProcAddress(library, name)));
}

void NameThread(const wchar_t* name) {
  Import<HRESULT(HANDLE, PCWSTR)>(GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription")(
      GetCurrentThread(), name);
}

void RunPlugin(const std::string& name, uint64_t steps) {
  const HMODULE library = LoadLibraryA(("plugin" + name + ".dll").c_str());
  if (!library) std::exit(1);
  g_result = Import<uint64_t(uint64_t)>(library, (name + "PluginWork").c_str())(steps);
  FreeLibrary(library);
}

}  // namespace

extern "C" {

[[gnu::noipa]] void Heavy() { Spin(15, 1); }
[[gnu::noipa]] void Light() { Spin(5, 2); }
[[gnu::noipa]] void Nap(HANDLE until) { WaitForSingleObject(until, INFINITE); }
[[gnu::noipa]] void UseFirst() { RunPlugin("First", 400 * kStepsPerUnit); }
[[gnu::noipa]] void UseSecond() { RunPlugin("Second", 400 * kStepsPerUnit); }

[[gnu::noipa]] void Split(int rounds) {
  while (rounds-- > 0) Heavy(), Light();
}

[[gnu::noipa]] void OnFiber(void* back) {
  Split(15);
  SwitchToFiber(back);
}

// Takes the locks of the loader, the heap and the unwinder, again and again.
[[gnu::noipa]] void Churn() {
  for (const ULONGLONG end = GetTickCount64() + 1500; GetTickCount64() < end;) {
    RunPlugin("First", 1);
    for (size_t size = 1; size < 2000; ++size) {
      void* volatile block = std::malloc(size);
      std::free(block);
    }
    for (int i = 0; i < 20; ++i) {
      try {
        throw std::runtime_error("on purpose");
      } catch (const std::runtime_error&) {
        g_result = i;
      }
    }
  }
}
}

namespace {

int Threads(const Words&) {
  const HANDLE done = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  std::thread sleeper([&] { NameThread(L"sleeper"), Nap(done); });
  std::thread([] { NameThread(L"wörker ☃"), Split(75); }).join();
  SetEvent(done);
  sleeper.join();
  return 7;
}

int Fiber(const Words&) {
  SwitchToFiber(CreateFiber(0, OnFiber, ConvertThreadToFiber(nullptr)));
  return 0;
}

// With "serve", it says that it is ready, and goes on until a file called stop appears.
int Vm(const Words& words) {
  if (isoprof_init(nullptr) != ISOPROF_OK) return 1;
  isoprof_isolate_enter(isoprof_isolate_create("tenant"));
  const bool serves = words.back() == L"serve";
  if (serves) CreateDirectoryW(L"ready", nullptr);
  for (int round = 0; round < (serves ? 3000 : 20); ++round) {
    if (GetFileAttributesW(L"stop") != INVALID_FILE_ATTRIBUTES) break;
    const isoprof_span span = isoprof_span_begin_text(isoprof_stream_get("vm"), "round");
    Split(1);
    isoprof_span_end(span);
  }
  return 0;
}

int Parent(const Words& words) {
  std::wstring line = L'"' + words[0] + L"\" vm";
  STARTUPINFOW start{sizeof start};
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(nullptr, line.data(), nullptr, nullptr, FALSE, 0, nullptr, nullptr, &start,
                      &child)) {
    return 1;
  }
  Nap(child.hProcess);
  return 0;
}

// With "crowded", new code first makes the recorder list an address space that takes long to list.
int Plugins(const Words& words) {
  if (words.back() == L"crowded") {
    for (int i = 0; i < 1000; ++i) VirtualAlloc(nullptr, 1, MEM_RESERVE, PAGE_NOACCESS);
    constexpr uint8_t kCountDown[] = {0x48, 0xff, 0xc9, 0x75, 0xfb, 0xc3};  // dec rcx; jnz; ret
    void* code = VirtualAlloc(nullptr, 1, MEM_RESERVE | MEM_COMMIT, PAGE_EXECUTE_READWRITE);
    std::memcpy(code, kCountDown, sizeof kCountDown);
    reinterpret_cast<void (*)(uint64_t)>(code)(2000 * kStepsPerUnit);
  }
  return UseFirst(), UseSecond(), 0;
}

// ISOPROF_OUTPUT makes it record itself.
int Locks(const Words&) {
  if (isoprof_init(nullptr) != ISOPROF_OK) return 1;
  const auto run = [] { isoprof_thread_register("churner"), Churn(); };
  std::thread other(run);
  run();
  other.join();
  return 0;
}

int Arguments(const Words& words) {
  const Words expected{L"", L"two words", L"a \"b\" c\\", L"\\\\\"", L"日本語"};
  return Words(words.begin() + 2, words.end()) == expected ? 0 : 1;
}

}  // namespace

int wmain(int count, wchar_t** given) {
  const std::map<std::wstring, int (*)(const Words&)> programs{
      {L"threads", Threads},    {L"fiber", Fiber}, {L"vm", Vm},
      {L"parent", Parent},      {L"locks", Locks}, {L"plugins", Plugins},
      {L"arguments", Arguments}};
  const Words words(given, given + count);
  return programs.at(words.at(1))(words);
}
