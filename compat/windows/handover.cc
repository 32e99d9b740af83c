// A VM connects to a named pipe, which tells the recorder its pid, and waits for the recorder to
// close it. No byte is sent: the recorder opens the region by its name.
#include "compat/windows/handover.h"

#include <list>
#include <random>

#include "compat/shared_memory.h"
#include "compat/windows/win32.h"

namespace isoprof {
namespace {

constexpr DWORD kHandoverPatienceMs = 500;

std::wstring PipeName(const std::string& address) { return LR"(\\.\pipe\)" + Wide(address); }

// The system writes to `operation` until it is done, so it is cancelled and waited for.
struct PipeEnd {
  ~PipeEnd() {
    if (!pending) return;
    CancelIoEx(pipe.get(), &operation);
    while (!HasOverlappedIoCompleted(const_cast<volatile OVERLAPPED*>(&operation))) Sleep(0);
  }

  UniqueHandle pipe;
  OVERLAPPED operation{};
  bool pending = false;
};

class PipeServer final : public HandoverServer {
 public:
  explicit PipeServer(std::string address) : address_(std::move(address)) {}

  const std::string& address() const override { return address_; }
  intptr_t wait_handle() const override { return reinterpret_cast<intptr_t>(knocked_.get()); }

  // An instance of a pipe serves one client. Returns 0, or an error's code.
  DWORD Listen() {
    constexpr size_t kInstances = 8;
    const std::wstring name = PipeName(address_);
    while (listening_.size() < kInstances) {
      const HANDLE pipe =
          CreateNamedPipeW(name.c_str(), PIPE_ACCESS_OUTBOUND | FILE_FLAG_OVERLAPPED,
                           PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, 0, 0, 0, nullptr);
      if (pipe == INVALID_HANDLE_VALUE) return GetLastError();
      PipeEnd& end = *listening_.emplace_back(std::make_shared<PipeEnd>());
      end.pipe = UniqueHandle(pipe);
      end.operation.hEvent = knocked_.get();
      end.pending = !ConnectNamedPipe(pipe, &end.operation) && GetLastError() == ERROR_IO_PENDING;
    }
    return 0;
  }

  std::vector<Offer> Take() override {
    ResetEvent(knocked_.get());
    std::vector<Offer> offers;
    listening_.remove_if([&](const std::shared_ptr<PipeEnd>& end) {
      if (end->pending && !HasOverlappedIoCompleted(&end->operation)) return false;
      ULONG pid = 0;
      if (!GetNamedPipeClientProcessId(end->pipe.get(), &pid)) return true;
      if (auto memory = FindSharedMemory(pid); memory.ok() && *memory)
        offers.push_back({pid, std::move(*memory), end});
      return true;
    });
    Listen();
    return offers;
  }

 private:
  const std::string address_;
  const UniqueHandle knocked_{CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  std::list<std::shared_ptr<PipeEnd>> listening_;
};

}  // namespace

Result<std::unique_ptr<HandoverServer>> HandoverServer::Create() {
  std::random_device random;
  auto server =
      std::make_unique<PipeServer>("isoprof-" + std::to_string(GetCurrentProcessId()) + "-" +
                                   std::to_string(random()) + std::to_string(random()));
  if (const DWORD code = server->Listen(); code != 0)
    return WindowsError("cannot listen for the regions of VMs", code);
  return std::unique_ptr<HandoverServer>(std::move(server));
}

Status KnockAt(const std::string& address) {
  const std::wstring name = PipeName(address);
  const UniqueHandle closed(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  char byte = 0;
  PipeEnd end;
  for (const ULONGLONG deadline = GetTickCount64() + kHandoverPatienceMs; !end.pipe.valid();) {
    // The flags keep whoever listens from acting as this process's user.
    const HANDLE pipe =
        CreateFileW(name.c_str(), GENERIC_READ, 0, nullptr, OPEN_EXISTING,
                    FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, nullptr);
    const DWORD code = GetLastError();
    end.pipe = UniqueHandle(pipe);
    if (!end.pipe.valid() && (code != ERROR_PIPE_BUSY || GetTickCount64() >= deadline ||
                              !WaitNamedPipeW(name.c_str(), kHandoverPatienceMs))) {
      return WindowsError("cannot reach the recorder that launched this process", code);
    }
  }
  end.operation.hEvent = closed.get();
  end.pending = !ReadFile(end.pipe.get(), &byte, 1, nullptr, &end.operation) &&
                GetLastError() == ERROR_IO_PENDING;
  if (end.pending) WaitForSingleObject(closed.get(), kHandoverPatienceMs);
  return {};
}

}  // namespace isoprof
