// What the oracle steps through in musl, which has no unwind tables.
#include <math.h>
#include <regex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noinline, weak))
// The code has a way round it, since nothing can be inferred past a trap.
#define BREAK() __asm__ volatile("test %%rsp, %%rsp; jz 1f; int3; 1:" ::: "memory", "cc")

volatile double g_sum = 2.5;
jmp_buf g_jump;

FRAME int Compare(const void* a, const void* b) { return strcmp(a, b); }
FRAME void Handler(int number) { g_sum = number; }

FRAME void Everything(void) {
  char words[5][8] = {"pear", "fig", "apple", "lime", "date"};
  qsort(words, 5, sizeof words[0], Compare);
  char* text = calloc(1, 200);
  snprintf(text, 200, "%s %d %g", words[0], 7, pow(g_sum, 1.5));
  memmove(text + 1, text, 100);
  g_sum = strtod(text + 9, NULL);
  regex_t pattern;
  regcomp(&pattern, "p+l", REG_EXTENDED);
  g_sum = regexec(&pattern, text, 0, NULL, 0);
  regfree(&pattern);
  free(text);
  signal(SIGUSR1, Handler);
  raise(SIGUSR1);
  if (setjmp(g_jump) == 0) longjmp(g_jump, 1);
}

int main(void) {
  BREAK();
  Everything();
  BREAK();
  return 0;
}
