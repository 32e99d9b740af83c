#include "model/record_sink.h"

namespace isoprof {

RecordSink::~RecordSink() = default;
RecordSource::~RecordSource() = default;

}  // namespace isoprof
