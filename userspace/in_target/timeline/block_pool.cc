#include "in_target/timeline/block_pool.h"

namespace isoprof {

bool BlockPool::OldestIsSpare() const {
  const uint64_t closed_as = closed_count_ - closed_.size() + 1;
  return !closed_.empty() && std::all_of(std::begin(region_->readers), std::end(region_->readers),
                                         [&](const isoprof_reader& reader) {
                                           return Acquire(reader.state) == ISOPROF_READER_FREE ||
                                                  Acquire(reader.blocks_read) >= closed_as;
                                         });
}

std::optional<uint32_t> BlockPool::Choose() {
  if (!OldestIsSpare() && fresh_ < ISOPROF_MAX_BLOCKS && region_.Commit(region_->blocks[fresh_])) {
    Publish(region_->header.block_count, fresh_ + 1);
    return fresh_++;
  }
  if (closed_.empty()) return std::nullopt;
  const uint32_t index = closed_.front();
  closed_.pop_front();
  return index;
}

isoprof_block* BlockPool::Open(const isoprof_slot_state& thread) {
  const std::optional<uint32_t> index = Choose();
  if (!index) return nullptr;
  isoprof_block& block = region_->blocks[*index];
  ClearStamp(block.number);
  block.used = block.closed = 0;
  block.tid = thread.tid;
  std::memcpy(block.thread_name, thread.name, sizeof block.thread_name);
  Publish(block.number, ++opened_count_);
  Publish(region_->block_log[opened_count_ % ISOPROF_MAX_BLOCKS], *index);
  Publish(region_->header.blocks_opened, opened_count_);
  return &block;
}

void BlockPool::Close(isoprof_block& block, uint32_t events) {
  closed_.push_back(static_cast<uint32_t>(&block - region_->blocks));
  Publish(block.events_closed, closed_events_ += events);
  Publish(block.closed, 1);
  Publish(region_->header.events_closed, closed_events_);
  Publish(region_->header.blocks_closed, ++closed_count_);
}

}  // namespace isoprof
