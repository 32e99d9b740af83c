#include "model/capture.h"

#include <cstring>

#include "base/units.h"
#include "model/records.h"

namespace isoprof {
namespace {

template <typename T>
bool Slice(std::span<const char> record, uint64_t offset, uint64_t count,
           std::span<const T>& part) {
  if (offset % 8 != 0 || offset + count * sizeof(T) > record.size()) return false;
  part = {reinterpret_cast<const T*>(record.data() + offset), static_cast<size_t>(count)};
  return true;
}

bool SliceFindings(std::span<const char> record, Capture& capture) {
  isoprof_findings_place place{};
  if (!capture.Has(ISOPROF_CAPTURE_FINDINGS)) return true;
  if (record.size() < sizeof capture.header + sizeof place) return false;
  std::memcpy(&place, record.data() + sizeof capture.header, sizeof place);
  return place.count <= ISOPROF_MAX_FINDINGS &&
         Slice(record, place.offset, place.count, capture.findings);
}

}  // namespace

std::optional<Excerpt> Capture::CopyAround(uint64_t address) const {
  if (const Excerpt own{header.stack_address, {stack.data(), stack.size()}}; own.Holds(address))
    return own;
  for (const Excerpt& excerpt : ExcerptsOf(findings)) {
    if (excerpt.Holds(address)) return excerpt;
  }
  return std::nullopt;
}

std::optional<Capture> Capture::Parse(std::span<const char> record) {
  constexpr uint64_t kMaxWeight = 365 * 86400 * kSecond;
  std::optional<Capture> capture(std::in_place);
  isoprof_capture& header = capture->header;
  if (record.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, record.data(), sizeof header);
  const bool valid =
      header.arch <= static_cast<uint8_t>(Arch::kRiscv64) &&
      header.state <= static_cast<uint8_t>(ThreadState::kWaitingForCpu) &&
      header.weight <= kMaxWeight && header.kernel_count <= ISOPROF_MAX_KERNEL_FRAMES &&
      header.interpreter_count <= ISOPROF_MAX_INTERPRETER_FRAMES &&
      Slice(record, header.stack_offset, header.stack_size, capture->stack) &&
      Slice(record, header.kernel_offset, header.kernel_count, capture->kernel_frames) &&
      Slice(record, header.interpreter_offset, header.interpreter_count,
            capture->interpreter_frames) &&
      SliceFindings(record, *capture);
  if (!valid) capture.reset();
  return capture;
}

}  // namespace isoprof
