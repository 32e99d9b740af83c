// Stores records as a .isoprof file. docs/formats.md describes the bytes.
#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/jobs.h"
#include "base/result.h"
#include "model/record_sink.h"

namespace isoprof {

class RecordingWriter : public RecordSink {
 public:
  // `out` must outlive the writer. The unit of the weights decides the version in the header, so a
  // file that users get needs the true one.
  static std::unique_ptr<RecordingWriter> Create(ByteSink& out, Unit unit = Unit::kNanoseconds,
                                                 Cores cores = Cores::kOne);

  // Appends what has been gathered as one chunk; a chunk that grows large is appended unasked.
  // Returns the first error that any write met. Running out of memory is one, after which the
  // chunks written so far are still whole.
  virtual Status Flush() = 0;
  // Flushes, and marks the recording as complete. A second call adds nothing.
  virtual Status Finish() = 0;

  // Whether `out` has taken a whole chunk of records, and so opens as a recording. If there were
  // samples or events, it must have taken some of those.
  virtual bool has_written_records() const = 0;
  virtual bool is_finished() const = 0;
};

}  // namespace isoprof
