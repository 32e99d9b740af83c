#include "compat/this_process.h"

#include <atomic>

#include "compat/windows/win32.h"

namespace isoprof {
namespace {

std::atomic<void (*)()> g_on_process_exit;
std::atomic<void (*)(void*)> g_on_thread_exit;

// By then Windows has killed the other threads, whatever locks they held.
bool DllsAreShuttingDown() {
  auto* const ask = SystemFunction<BOOLEAN NTAPI()>(L"ntdll.dll", "RtlDllShutdownInProgress");
  return ask && ask();
}

// Its handlers outlive a FreeLibrary.
void PinThisLibrary() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(&g_on_process_exit), &module);
}

void OnProcessExit() {
  if (DllsAreShuttingDown()) return;
  if (auto* const handler = g_on_process_exit.exchange(nullptr)) handler();
}

DWORD ExitValueIndex() {
  static const DWORD index = TlsAlloc();
  return index;
}

// It has no members, since mingw frees a thread's variables before it runs their destructors. A
// fiber-local slot's callback would run when a fiber ends, not when its thread does.
struct ThreadExitHook {
  ~ThreadExitHook() {
    void* value = TlsGetValue(ExitValueIndex());
    if (value && !DllsAreShuttingDown()) g_on_thread_exit.load()(value);
  }
};

}  // namespace

uint32_t CurrentPid() { return GetCurrentProcessId(); }
uint32_t CurrentTid() { return GetCurrentThreadId(); }

StackBounds CurrentStackBounds() {
  ULONG_PTR bottom = 0;
  ULONG_PTR top = 0;
  GetCurrentThreadStackLimits(&bottom, &top);
  return {bottom, top};
}

std::string TrustedEnvironment(const char* name) {
  return Narrow(EnvironmentValue(Wide(name).c_str()));
}

void NameCurrentThread(const char* name) {
  auto* const describe =
      SystemFunction<HRESULT WINAPI(HANDLE, PCWSTR)>(L"kernelbase.dll", "SetThreadDescription");
  if (describe) describe(GetCurrentThread(), Wide(name).c_str());
}

SignalsBlocked::SignalsBlocked() = default;
SignalsBlocked::~SignalsBlocked() = default;

void AtThreadExit(void (*on_exit)(void*), void* value) {
  [[maybe_unused]] thread_local ThreadExitHook hook;
  g_on_thread_exit = on_exit;
  TlsSetValue(ExitValueIndex(), value);
}

// A DLL's own atexit comes too late. The shared C runtimes keep the lists that exit() runs.
void AtProcessExit(void (*on_exit)()) {
  if (g_on_process_exit.exchange(on_exit)) return;
  PinThisLibrary();
  std::atexit(OnProcessExit);
  for (const auto& [runtime, name] :
       {std::pair(L"ucrtbase.dll", "_crt_atexit"), std::pair(L"msvcrt.dll", "atexit")}) {
    if (auto* const add = SystemFunction<int(void (*)())>(runtime, name)) add(OnProcessExit);
  }
}

void AtFork(void (*)(), void (*)(), void (*)()) {}

void* AllocateWipedOnFork(size_t size) {
  // The library's state must last as long as the threads that have used it.
  PinThisLibrary();
  return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

}  // namespace isoprof
