// What the oracle steps through, from the first breakpoint to the second.
#include <alloca.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#define FRAME __attribute__((noinline, weak))

volatile int g_sum;
std::jmp_buf g_jump;

FRAME int Leaf(int n) { return n * 3; }
FRAME int TailCall(int n) { return Leaf(n + 1); }

FRAME int SavesRegisters(int n) {
  const int a = Leaf(n), b = Leaf(a), c = Leaf(b), d = Leaf(c), e = Leaf(d);
  return n < 0 ? 0 : TailCall(a + b) + a * b + c * d + e;
}

FRAME int Realigns(int n) {
  alignas(128) volatile char aligned[128];
  auto* sized = static_cast<volatile char*>(alloca(n));
  sized[0] = aligned[0] = static_cast<char>(SavesRegisters(n));
  return sized[0] + aligned[0];
}

FRAME int Compare(const void* a, const void* b) {
  return Leaf(*static_cast<const int*>(a) - *static_cast<const int*>(b));
}

// The first call of each binds it.
FRAME void CallsLibraries() {
  int numbers[] = {3, 1, 2};
  std::qsort(numbers, 3, sizeof(int), Compare);
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  char text[32];
  g_sum = std::snprintf(text, sizeof text, "%d %f", numbers[0], 0.5);
}

FRAME void Handler(int number) { g_sum = Realigns(number); }
FRAME void Jumps() { std::longjmp(g_jump, 1); }

struct Guard {
  ~Guard() { g_sum = Leaf(g_sum); }
};

FRAME void Throws(int depth) {
  const Guard guard;
  if (depth == 0) throw depth;
  Throws(depth - 1);
}

extern "C" {
int BareLeaf(int);
int BusyLeaf(int);
int CallsBack(int (*)(int));
void Unprovable(long);
}

FRAME void CallsAssembly() {
  g_sum = BareLeaf(2) + BusyLeaf(1) + BusyLeaf(2) + CallsBack(SavesRegisters) + CallsBack(BusyLeaf);
  Unprovable(64);
  g_sum = g_sum + 1;
}

FRAME void Everything() {
  CallsAssembly();
  g_sum = Realigns(40);
  CallsLibraries();
  CallsLibraries();
  std::signal(SIGUSR1, Handler);
  std::raise(SIGUSR1);
  if (setjmp(g_jump) == 0) Jumps();
  try {
    Throws(1);
  } catch (int caught) {
    g_sum = Leaf(caught);
  }
}

int main() {
  __asm__ volatile("int3" ::: "memory");
  Everything();
  __asm__ volatile("int3" ::: "memory");
  return g_sum == 0 ? 0 : 1;
}
