#include "backends/suspend/alarm.h"

#include <algorithm>
#include <type_traits>

#include "compat/clock.h"

namespace isoprof {

Alarm::Alarm() {
  constexpr DWORD kHighResolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, in newer SDKs
  timer_ =
      UniqueHandle(CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
  is_precise_ = timer_.valid();
  if (!is_precise_) timer_ = UniqueHandle(CreateWaitableTimerW(nullptr, FALSE, nullptr));
  if (!IsWine()) return;
  wait_on_word_ = SystemFunction<std::remove_pointer_t<decltype(wait_on_word_)>>(
      L"ntdll.dll", "RtlWaitOnAddress");
  wake_word_ = SystemFunction<std::remove_pointer_t<decltype(wake_word_)>>(L"ntdll.dll",
                                                                           "RtlWakeAddressAll");
}

void Alarm::Wake() {
  word_ = 1;
  if (wake_word_) wake_word_(&word_);
  SetEvent(woken_.get());
}

void Alarm::SleepUntil(std::optional<int64_t> due_ns) {
  // Negative means from now, in units of 100 ns.
  LARGE_INTEGER delay;
  delay.QuadPart = -std::max<int64_t>((due_ns.value_or(0) - MonotonicNow() + 99) / 100, 1);
  if (wait_on_word_) {
    const uint32_t unwoken = 0;
    wait_on_word_(&word_, &unwoken, sizeof unwoken, due_ns ? &delay : nullptr);
    word_ = 0;
    return;
  }
  if (due_ns) SetWaitableTimer(timer_.get(), &delay, 0, nullptr, nullptr, FALSE);
  const HANDLE handles[] = {woken_.get(), timer_.get()};
  WaitForMultipleObjects(due_ns ? 2 : 1, handles, FALSE, INFINITE);
}

}  // namespace isoprof
