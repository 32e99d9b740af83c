#include "export/perfetto/perfetto.h"

#include "export/perfetto/perfetto_events.h"
#include "export/perfetto/perfetto_output.h"
#include "export/perfetto/perfetto_samples.h"
#include "export/shared/tracks.h"

namespace isoprof {

Result<std::vector<std::string>> WritePerfettoTrace(const Profile& profile, bool per_thread,
                                                    ByteSink& sink) {
  Tracks tracks(profile, per_thread);
  PerfettoOutput out(profile, tracks, sink);
  out.Start(profile.info(), PerfettoPeriod(profile));
  PerfettoSamples samples(profile, tracks, per_thread, out);
  PerfettoEvents events(profile, tracks, out);

  ProfileVisitor visitor;
  visitor.sample = [&](const Sample& sample) {
    samples.Add(tracks.For(sample.thread, sample.isolate, sample.role), sample);
  };
  visitor.event = [&](const Event& event) {
    events.Add(tracks.For(event.thread, event.isolate, event.role), event);
  };
  visitor.loss = [&](const Loss& loss) {
    samples.Add(loss);
    events.Add(loss);
  };
  ISOPROF_TRY(profile.WalkInOrder(visitor));
  ISOPROF_TRY(samples.CheckSize());

  std::vector<std::string> warnings = events.Finish();
  ISOPROF_TRY(out.Finish());
  return warnings;
}

}  // namespace isoprof
