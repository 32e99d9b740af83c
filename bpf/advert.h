// How a VM tells the BPF programs where its region lies, with no delay: for a moment it gives its
// thread a name that spells the address. The name is a mark of three bytes, and then the address's
// page number, four bits a letter.
#pragma once

#include "bpf/integers.h"

#define ISOPROF_ADVERT_MARK "\177IP"

enum {
  ISOPROF_ADVERT_BYTES = 16,  // with the NUL: all that Linux keeps of a thread's name
  ISOPROF_ADVERT_MARK_BYTES = sizeof ISOPROF_ADVERT_MARK - 1,
  ISOPROF_ADVERT_PAGE_BITS = 12,
};

// `name` has room for ISOPROF_ADVERT_BYTES.
static inline void isoprof_write_advert(char* name, uint64_t address) {
  for (int i = 0; i < ISOPROF_ADVERT_MARK_BYTES; ++i) name[i] = ISOPROF_ADVERT_MARK[i];
  address >>= ISOPROF_ADVERT_PAGE_BITS;
  for (int i = ISOPROF_ADVERT_BYTES - 2; i >= ISOPROF_ADVERT_MARK_BYTES; --i, address >>= 4)
    name[i] = (char)('a' + (address & 15));
  name[ISOPROF_ADVERT_BYTES - 1] = '\0';
}

// Returns 0 for an ordinary name, which it reads no further than its NUL.
static inline uint64_t isoprof_read_advert(const char* name) {
  if (name[0] != ISOPROF_ADVERT_MARK[0] || name[1] != ISOPROF_ADVERT_MARK[1] ||
      name[2] != ISOPROF_ADVERT_MARK[2]) {
    return 0;
  }
  uint64_t page = 0;
  for (int i = ISOPROF_ADVERT_MARK_BYTES; i < ISOPROF_ADVERT_BYTES - 1; ++i) {
    const uint8_t digit = (uint8_t)(name[i] - 'a');
    if (digit > 15) return 0;
    page = page << 4 | digit;
  }
  return page << ISOPROF_ADVERT_PAGE_BITS;
}
