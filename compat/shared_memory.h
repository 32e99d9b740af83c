// Sparse memory that other processes can map, and how a VM's region reaches a recorder.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

namespace isoprof {

// A writable view. Its size is sealed, so another process cannot make an access fault.
class SharedMemory {
 public:
  static Result<std::unique_ptr<SharedMemory>> Create(size_t size);
  virtual ~SharedMemory() = default;

  virtual char* data() const = 0;
  virtual size_t size() const = 0;
  // Call it before the first use of a part. It does nothing where the system commits by itself.
  virtual bool Commit(const void* start, size_t size) = 0;
  // Takes now the page faults that a first write would. It does nothing where the system cannot.
  virtual void FaultIn(const void* /*start*/, size_t /*size*/) {}
  // A second view of the same memory.
  virtual Result<std::unique_ptr<SharedMemory>> Share() const = 0;

  // For the child of a fork, which must not pass for the owner. The view stays. Signal-safe.
  virtual void Disown() = 0;

  // Lets a recorder that is already watching this process notice the memory.
  virtual void Advertise() const = 0;
  // Gives it to the HandoverServer at `address`, and waits a moment for it to be taken.
  virtual Status HandOver(const std::string& address) const = 0;
};

// The memory that a process made with SharedMemory::Create; null if it has none. After a fork that
// skipped the handlers, it is the parent's.
Result<std::unique_ptr<SharedMemory>> FindSharedMemory(uint32_t pid);

class HandoverServer {
 public:
  struct Offer {
    uint32_t pid = 0;                      // as the system vouches for it, in our numbering
    std::unique_ptr<SharedMemory> memory;  // null if the region could not be had
    std::shared_ptr<void> waiting;         // the sender goes on when this is released
    std::string trouble;                   // why `memory` is null, and the cure
  };

  static Result<std::unique_ptr<HandoverServer>> Create();
  virtual ~HandoverServer() = default;

  virtual const std::string& address() const = 0;
  // A descriptor that is readable while an offer waits.
  virtual intptr_t wait_handle() const = 0;
  // Never blocks. The senders knew address(), and are no more to be trusted for that.
  virtual std::vector<Offer> Take() = 0;
};

}  // namespace isoprof
