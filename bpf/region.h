// The region: all that a recorder needs to know of a VM, in shared memory that holds no pointers
// and never moves. The library writes it; samplers and recorders, in the process or outside, read
// it, and to them it is untrusted. It is sparse: only what is used takes memory.
//
// Writers never wait for readers. Unless a comment says otherwise, a change is published by one
// last store with release, which a reader loads with acquire. Entries that are reused carry a
// stamp: the writer zeroes it, fences, fills the entry and stores a new stamp; the reader loads
// the stamp, copies, fences and checks the stamp again. Text is NUL-terminated if it has room.
// "Ticks" are those of compat/ticks.h.
#pragma once

#include "bpf/capture.h"
#include "bpf/integers.h"
#include "bpf/sampling.h"

#define ISOPROF_REGION_MAGIC 0x6e6f696765726f73ULL
#define ISOPROF_REGION_NAME "isoprof-region"

enum {
  ISOPROF_REGION_VERSION = 1,
  // Additions that older recorders pass over keep the version. Library 1.0 has revision 0.
  ISOPROF_REGION_REVISION = 1,
  ISOPROF_SLOT_MAGIC = 0x736c6f74,

  ISOPROF_MAX_READERS = 8,
  ISOPROF_MAX_STREAMS = 256,
  ISOPROF_MAX_SLOTS = 4096,
  ISOPROF_MAX_OPEN_SPANS = 512,
  ISOPROF_MAX_ISOLATES = 65536,
  ISOPROF_MAX_CODE = 262144,
  ISOPROF_MAX_BLOCKS = 16384,
  ISOPROF_NAME_BYTES = 32 << 20,
  ISOPROF_MAX_TEXT = 1024,  // of a name, or a string in an event; the rest is cut off

  ISOPROF_MAX_ANCHOR_SITES = 32,

  ISOPROF_BUCKETS = 1024,
  ISOPROF_BUCKET_SIZE = 16,
  ISOPROF_CODE_LOG_SIZE = 16384,
  ISOPROF_BLOCK_BYTES = 16384 - 128,
  // So many freed isolate or code entries wait before one is reused, for readers that lag.
  ISOPROF_REUSE_DELAY = 4096,
};

// Indexes of isoprof_region_header::tallies. in_target/region/tallies.h names them.
enum {
  ISOPROF_TALLY_NULL_ARGUMENT,
  ISOPROF_TALLY_STALE_HANDLE,
  ISOPROF_TALLY_UNBALANCED_CALL,
  ISOPROF_TALLY_TEXT_CUT,
  ISOPROF_TALLY_NAMES_FULL,
  ISOPROF_TALLY_THREADS_FULL,
  ISOPROF_TALLY_ISOLATES_FULL,
  ISOPROF_TALLY_CODE_FULL,
  ISOPROF_TALLY_STREAMS_FULL,
  ISOPROF_TALLY_FRAMES_FULL,
  ISOPROF_TALLY_OPEN_SPANS_FULL,
  ISOPROF_TALLY_SCOPES_FULL,
  ISOPROF_TALLY_ARGUMENTS_FULL,
  ISOPROF_TALLY_OUT_OF_MEMORY,
  ISOPROF_TALLY_BRIEF_NAMES_FULL,
  ISOPROF_TALLY_LIVE_BLOCKS_FULL,
  ISOPROF_TALLY_FREE_LOST,
  ISOPROF_TALLY_COUNT,
};

// ---- Readers and streams ----

enum { ISOPROF_READER_FREE, ISOPROF_READER_LEASED, ISOPROF_READER_PERMANENT };

// A launched VM sends its region to the address in this variable. It first claims an entry for
// that recorder under this owner, with the streams of ISOPROF_STREAMS; the recorder swaps in its
// own.
#define ISOPROF_HANDOVER_VARIABLE "ISOPROF_HANDOVER"
enum { ISOPROF_HANDOVER_OWNER = 1 };

// A recorder claims an entry by swapping `owner` from 0, fills it, stores `state`, and asks for a
// review (below). It stores `heartbeat_ticks` each round. The VM frees a leased entry whose
// heartbeat is 3 s old; a recorder that finds `owner` changed has missed events, and claims anew.
struct isoprof_reader {
  uint64_t owner;  // random, not 0
  uint64_t heartbeat_ticks;
  // It has read all the blocks that were closed when header.blocks_closed had this value.
  uint64_t blocks_read;
  uint32_t state;
  uint32_t unused;
  char streams[992];  // see in_target/region/stream_list.h
};

enum { ISOPROF_STREAM_BY_LIST, ISOPROF_STREAM_FORCED_ON, ISOPROF_STREAM_FORCED_OFF };

struct isoprof_stream_entry {
  uint32_t name;
  uint32_t forced;
};

// ---- Names: an id is the offset of its entry in `names`, divided by 8. Entries never change. ----

struct isoprof_name_entry {
  uint32_t id;      // its own, which tells an entry from the middle of one
  uint32_t length;  // of the text that follows, before padding to 8 bytes
  uint32_t file;    // a name
  uint32_t line;
};

// ---- Isolates: a handle is serial << 16 | index, below 2^62 ----

// `activity` changes by compare-and-swap. Its top 48 bits, modulo 2^48 and in units of 256 ticks,
// are the idle time so far, less the present time while the isolate is idle: while the low 16 bits
// are all zero. in_target/region/activity.h does the sums.
enum {
  ISOPROF_ISOLATE_MUTATORS = 0x1fff,
  ISOPROF_ISOLATE_PAUSED = 0x2000,
  ISOPROF_ISOLATE_OFF = 0x4000,
  ISOPROF_ISOLATE_DESTROYED = 0x8000,
};

// What a sampler reads of an isolate.
struct isoprof_isolate_state {
  uint64_t handle;  // the stamp; it stays after the isolate is destroyed
  uint64_t activity;
  uint32_t user_tag;
  uint32_t unused;
};

struct isoprof_isolate_entry {
  struct isoprof_isolate_state state;
  uint64_t created_ticks;
  char name[160];
};

// ---- Threads ----

enum { ISOPROF_ROLE_SHIFT = 62 };

// What a sampler reads first. Only the slot's own thread writes it, and it is read while that
// thread is interrupted.
struct isoprof_slot_state {
  uint32_t magic;
  uint32_t tid;      // in the VM's own pid namespace; 0 while the slot is free
  uint64_t isolate;  // role << ISOPROF_ROLE_SHIFT | handle
  uint64_t stack_bottom;
  uint64_t stack_top;  // both 0 if unknown
  uint32_t vm_tag;
  uint32_t frame_count;  // may exceed the frames that there is room for
  uint32_t disabled;     // sampling is off while this is not 0
  uint32_t registered;
  char name[ISOPROF_THREAD_NAME_BYTES];  // empty: use the system's
};

struct isoprof_open_span {
  uint64_t begin_ticks;  // the stamp
  uint64_t isolate;      // as in the slot
  uint32_t name;
  uint32_t stream;
  char text[104];  // the start of its one-off name, if `name` is 0
};

struct isoprof_slot {
  struct isoprof_slot_state state;
  uint32_t spans_used;  // no entry of `spans` at or past this is open
  uint32_t unused;
  uint64_t frame_root;  // where header.frame_layout starts from, or 0
  // From revision 1, an odd anchor is one that the library has chosen, plus 1.
  struct isoprof_interpreter_frame frames[ISOPROF_MAX_INTERPRETER_FRAMES];
  // A span's event is published before its entry here is cleared.
  struct isoprof_open_span spans[ISOPROF_MAX_OPEN_SPANS];
};

// ---- Generated code ----

// A move is a removal and an addition. After each, the entry's index is appended to `code_log`; a
// reader that attaches, or falls a whole log behind, reads all the entries instead.
struct isoprof_code_entry {
  uint64_t serial;  // the stamp; later additions have greater ones
  uint64_t start;
  uint64_t size;
  uint64_t added_ticks;
  uint64_t removed_ticks;  // 0 while it is live
  char name[216];
};

// From revision 1, an entry whose start and size are 0 is a piece of text or of lines, in `name`.
// `removed_ticks` is then its length, and `added_ticks` is its link.
// - A brief name is one piece. Its id is its link, and has the entry's index in its low bits.
// - If code has a NUL before ISOPROF_CODE_LINK_AT in its name, a link follows there. Such a link is
//   0, or 1 plus the index of the next piece, which has the code's serial. The pieces hold the name
//   of a file and a NUL, and then pairs of 32-bit words: an offset in the code, and its line.
enum { ISOPROF_CODE_LINK_AT = 208, ISOPROF_MAX_CODE_LINES = 16384 };
#define ISOPROF_BRIEF_NAME 0x80000000U

// ---- The timeline ----

// Kinds 0 to 5 are those of isoprof::EventKind.
enum {
  ISOPROF_RECORD_GIVEN_SPAN = 6,       // its times are the VM's nanoseconds, not ticks
  ISOPROF_RECORD_UNFINISHED_SPAN = 7,  // its thread ended first
  // The events after it are of the isolate `value` (as in the slot), whose name follows as an item.
  // A block starts with none.
  ISOPROF_RECORD_ISOLATE = 8,
  ISOPROF_RECORD_FLOW_BEGIN = 9,
  ISOPROF_RECORD_FLOW_END = 10,
};

// The ids of isoprof_async_id have this value in their bits from 44 up. They are below 2^53, so a
// double holds them, and unlike any counter or pointer that a VM would choose.
enum { ISOPROF_ASYNC_MARK = 0x1a7, ISOPROF_ASYNC_MARK_SHIFT = 44 };

// Items follow a record, up to its size.
struct isoprof_record {
  uint16_t size;  // a multiple of 8
  uint8_t kind;
  uint8_t stream;
  uint32_t name;
  uint64_t ticks;
  uint64_t value;  // a span's end, a counter's double, or the id of async work or a flow
};

enum { ISOPROF_ITEM_INT = 1, ISOPROF_ITEM_FLOAT, ISOPROF_ITEM_STRING, ISOPROF_ITEM_NAME };

struct isoprof_item {
  uint32_t key;
  uint16_t type;
  uint16_t length;  // of the value that follows, before padding to 8 bytes
};

// One thread appends records to a block, and publishes `used` after each. Block number N, counting
// from 1, is blocks[block_log[N % ISOPROF_MAX_BLOCKS]] for as long as that has N as its stamp.
struct isoprof_block {
  uint64_t number;  // the stamp
  uint32_t used;
  uint32_t closed;  // `used` is final
  uint32_t tid;
  uint32_t padding;
  uint64_t events_closed;  // what closing this block made of header.events_closed
  uint32_t unused[8];
  char thread_name[ISOPROF_THREAD_NAME_BYTES];
  char records[ISOPROF_BLOCK_BYTES];
};

// ---- The whole ----

struct isoprof_region_header {
  uint64_t magic;
  uint32_t version;
  uint32_t pid;      // in the VM's own pid namespace
  uint64_t address;  // at which the VM has mapped the region
  uint64_t created_ticks;
  int64_t created_ns;
  uint32_t tick_source;  // isoprof::TickSource

  // How much of each table has ever been used.
  uint32_t stream_count;  // stream 0 is none
  uint32_t name_bytes;
  uint32_t slot_count;
  uint32_t isolate_count;
  uint32_t code_count;
  uint32_t block_count;
  uint32_t unused;
  uint64_t code_changes;  // change N, counting from 0, is code_log[N % ISOPROF_CODE_LOG_SIZE]
  uint64_t blocks_opened;
  uint64_t blocks_closed;
  uint64_t tallies[32];
  uint64_t snapshot_request;  // how many the VM has made << 32 | the name of the last one's reason
  // The events in all the blocks that were ever closed. Version 1.0 of the library leaves it 0.
  uint64_t events_closed;

  uint32_t revision;
  uint32_t frame_layout;          // a name whose text is an isoprof_frame_layout, or 0
  uint64_t lost_allocations;      // samples that found the ring full,
  uint64_t lost_allocated_bytes;  // and their weight
  // The return addresses of the calls that have left an anchor to the library. Each is set once,
  // by compare-and-swap, in the first free place. With the last one taken, there may be more.
  uint64_t anchor_sites[ISOPROF_MAX_ANCHOR_SITES];
};

// The VM alone works out which streams are on, at its first event after `review_ticks`. To ask for
// that, a reader increments `requests`, sets every flag and zeroes `review_ticks`, in that order;
// the VM repeats a review during which `requests` changed. All of these are sequentially
// consistent.
struct isoprof_switches {
  uint8_t flags[ISOPROF_MAX_STREAMS];
  uint64_t review_ticks;
  uint64_t requests;
};

struct isoprof_region {
  struct isoprof_region_header header;
  char padding[1024 - sizeof(struct isoprof_region_header)];
  struct isoprof_switches switches;
  char more_padding[1024 - sizeof(struct isoprof_switches)];
  struct isoprof_stream_entry streams[ISOPROF_MAX_STREAMS];
  struct isoprof_reader readers[ISOPROF_MAX_READERS];
  struct isoprof_sampling sampling;
  char padding_to_page[4096 - sizeof(struct isoprof_sampling)];
  // A thread with a slot has an entry, tid << 32 | slot index, in bucket tid % ISOPROF_BUCKETS.
  uint64_t directory[ISOPROF_BUCKETS][ISOPROF_BUCKET_SIZE];
  uint32_t code_log[ISOPROF_CODE_LOG_SIZE];
  uint32_t block_log[ISOPROF_MAX_BLOCKS];
  char names[ISOPROF_NAME_BYTES];
  struct isoprof_isolate_entry isolates[ISOPROF_MAX_ISOLATES];
  struct isoprof_code_entry code[ISOPROF_MAX_CODE];
  struct isoprof_block blocks[ISOPROF_MAX_BLOCKS];
  struct isoprof_slot slots[ISOPROF_MAX_SLOTS];
  char ring[ISOPROF_MAX_RING_BYTES];
};
