// Replaces malloc with one that fails at a chosen place. A place is a caller at a depth of the
// stack, and places are numbered as the process first comes to them. So a sweep over the numbers
// tries each path once, however often a loop repeats it.
#pragma once

#include <stdbool.h>

// Fails the allocation at place number `place` from now and, if `for_good`, all later ones. With a
// negative number it only counts.
void FailAtPlace(long place, bool for_good);
// Returns the number of places that were seen.
long StopFailing(void);
