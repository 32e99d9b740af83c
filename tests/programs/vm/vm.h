// A small VM with known answers. Each scenario runs with the library initialized, and prints what
// really happened as "KEY NUMBER" lines.
#pragma once

#include <isoprof/isoprof.h>

#include "bpf/region.h"
#include "tests/programs/work.h"

#define SPINNER(name) \
  FRAME double name(double seconds) { return SpinFor(seconds); }

// running.c: what a VM does all day.
void Hop(const char* rounds);
void Messages(const char* count);
void Interpret(const char* unused);
void Compile(const char* unused);
void Pause(const char* unused);
void Serve(const char* unused);
void Die(const char* spans);
void Blink(const char* unused);

// rough.c: what strains the library or the recorder.
void Fork(const char* call);
void Churn(const char* count);
void Confine(const char* then);
void Misuse(const char* unused);
void Scribble(const char* seed);

// enduring.c: what a recorder of long runs must keep up with.
void Stumble(const char* unused);
void Storm(const char* seconds);

// described.c: a VM with a frame layout, and one with a wrapper.
void Array(const char* mistake);
void Inherit(const char* unused);
void Allocate(const char* recorder);
void Wrap(const char* anchor);

// Code in memory of its own, which CallAdded runs, and which calls Runtime.
char* Generate(void);
size_t CodeSize(void);
void CallAdded(char* code);

void Need(bool condition, const char* what);
// An instant in the stream "vm", with the argument "n".
void Mark(const char* name, int64_t number);
isoprof_span Begin(const char* stream, const char* name);
int RegionDescriptor(void);
// A view of this process's region, as a recorder has it.
struct isoprof_region* MapRegion(void);
