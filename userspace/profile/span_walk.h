// Finds the spans of a source, and pairs the begins and ends of its async work.
#pragma once

#include "base/result.h"
#include "model/record_sink.h"
#include "profile/catalog.h"
#include "profile/profile.h"
#include "profile/selection.h"

namespace isoprof {

// These do the work of the Profile's functions of those names.
Status WalkSourceSpans(const RecordSource& source, const Catalog& catalog,
                       const Selection& selection, const ProfileOptions& options,
                       const SpanVisitor& visit);
Status WalkSourceSpansInOrder(const RecordSource& source, const Catalog& catalog,
                              const Selection& selection, const ProfileOptions& options,
                              const SpanVisitor& visit);

}  // namespace isoprof
